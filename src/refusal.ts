export type RefusalStatus = 400 | 401 | 403 | 404 | 405 | 409 | 410 | 412 | 413 | 415 | 429 | 502 | 503;

/**
 * A request that cannot be served, with the reason for its sender. Throwing it undoes the open transaction.
 * It crosses between objects as a value, and ends as an HTTP error, a tool error or a command's reply.
 */
export class Refusal extends Error {
  readonly status: RefusalStatus;
  readonly type: string;
  readonly retryAfterSeconds: number | undefined;

  constructor(status: RefusalStatus, type: string, message: string, retryAfterSeconds?: number) {
    super(message);
    this.status = status;
    this.type = type;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

export const GONE = new Refusal(410, "gone", "This tenant has been deleted.");

/** What work meets that was under way when its session or its user was erased. */
export const ERASED = new Refusal(
  409,
  "erased",
  "The session or its user was erased while this request was under way.",
);

export function isGone(error: unknown): boolean {
  return error instanceof Refusal && error.type === GONE.type;
}

export function isErased(error: unknown): boolean {
  return error instanceof Refusal && error.type === ERASED.type;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function refusalResponse({ status, type, message, retryAfterSeconds }: Refusal): Response {
  const headers = retryAfterSeconds === undefined ? undefined : { "retry-after": String(Math.ceil(retryAfterSeconds)) };
  return Response.json({ error: { type, message } }, { status, headers });
}
