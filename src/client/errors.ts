/** Covey refused a request, or could not be reached. */
export class CoveyError extends Error {
  override name = "CoveyError";
  /** The HTTP status, or 0 if no answer came. */
  readonly status: number;
  /** Such as `unknown_task`. It is `connection` if no answer came, and `http` for an answer that is not Covey's. */
  readonly type: string;

  constructor(status: number, type: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.status = status;
    this.type = type;
  }
}

export async function refusalOf(response: Response): Promise<CoveyError> {
  // A proxy in front of Covey may answer in any format.
  const body = (await response.json().catch(() => null)) as { error?: { type?: string; message?: string } } | null;
  const message = body?.error?.message ?? `The service answered HTTP ${response.status}.`;
  return new CoveyError(response.status, body?.error?.type ?? "http", message);
}
