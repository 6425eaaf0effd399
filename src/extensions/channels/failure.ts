/** A chat service did not do what was asked. */
export class ChatFailure extends Error {
  /** Asking again would get the same answer. */
  readonly permanent: boolean;
  readonly retryAfterMs: number | undefined;

  constructor(message: string, how: { permanent: boolean; retryAfterMs?: number }) {
    super(message);
    this.permanent = how.permanent;
    this.retryAfterMs = how.retryAfterMs;
  }
}

/** A server that is not the service may answer with a whole page. */
const REASON_LENGTH = 300;

export function httpFailure(service: string, status: number, reason: string, retryAfterSeconds?: number): ChatFailure {
  return new ChatFailure(`${service} answered ${status}${reason && `: ${reason.slice(0, REASON_LENGTH)}`}`, {
    permanent: status < 500 && status !== 408 && status !== 429,
    retryAfterMs: retryAfterSeconds ? Math.ceil(retryAfterSeconds * 1000) : undefined,
  });
}

export function retryAfterHeader(response: Response): number | undefined {
  return Number(response.headers.get("retry-after")) || undefined;
}
