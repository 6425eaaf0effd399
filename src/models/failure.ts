import { limits } from "../limits/index.ts";
import { messageOf, Refusal } from "../refusal.ts";
import type { ModelFailure } from "./types.ts";

type Kind = ModelFailure["kind"];

/** A failure whose kind is already known. */
export class ModelError extends Error {
  readonly kind: Kind;
  readonly unbilled: boolean;
  readonly retryAfterMs: number | undefined;
  readonly isRateLimit: boolean;

  constructor(
    kind: Kind,
    message: string,
    details: { unbilled?: boolean; retryAfterMs?: number; status?: number } = {},
  ) {
    super(message);
    this.kind = kind;
    this.unbilled = details.unbilled ?? false;
    this.retryAfterMs = details.retryAfterMs;
    this.isRateLimit = kind === "retryable" && details.status === 429;
  }
}

/** No provider but OpenAI has a code for a full context, so each one's wording is listed. */
const CONTEXT_FULL =
  /context.(length|window|size|limit)|(prompt|input) (is )?too long|maximum prompt length|input token count|reduce the length of the messages|exceeded model token limit|request_too_large/i;
/** OpenAI's 429 for one request that is larger than the whole rate limit. Waiting does not help. */
const OVER_A_MINUTES_TOKENS = /request too large for/i;
/** Credit, or a limit for the day or the month, is spent. Most come as a 429, but no retry is soon enough to pass. */
const SPENT = [
  // Anthropic
  /enforced_spend_limit_reached|billing_error|credit balance is too low|reached your .{0,30}API usage limits/i,
  // OpenAI
  /insufficient_quota|billing_hard_limit|credit_balance_exhausted|_(spend|usage)_limit_exceeded/i,
  // Google, whose words for a day's quota are those for a minute's. Only the quota's id differs.
  /monthly spending cap|prepayment credits are depleted|"quotaId":\s*"\w*PerDay/i,
  // OpenRouter, Ollama's cloud and Workers AI
  /free-models-per-day|reached your (weekly|monthly) usage limit|daily free allocation/i,
];
const BAD_REQUEST = /invalid_request|invalid_prompt|authentication_error|permission_error|not_found_error/;
/** OpenRouter's 402 while the calls under way hold too much of the credit. It passes as they end, like a rate limit. */
const CREDIT_HELD = /"limit_source":\s*"openrouter_in_flight_budget"/;
const PASSING_STATUSES = new Set([408, 409, 425, 429]);

function kindOf(status: number | undefined, text: string): Kind {
  if (SPENT.some((words) => words.test(text))) return "final";
  if (OVER_A_MINUTES_TOKENS.test(text)) return "context";
  if (status === 413 || (status !== 429 && CONTEXT_FULL.test(text))) return "context";
  if (status === undefined) return BAD_REQUEST.test(text) ? "final" : "retryable";
  return status >= 500 || PASSING_STATUSES.has(status) ? "retryable" : "final";
}

export function statusError({ status, headers }: Pick<Response, "status" | "headers">, body: string): ModelError {
  const meant = status === 402 && CREDIT_HELD.test(body) ? 429 : status;
  return new ModelError(kindOf(meant, body), `HTTP ${status}: ${reasonIn(body) || "no reason was given"}`, {
    unbilled: true,
    retryAfterMs: retryAfterMs(headers, body),
    status: meant,
  });
}

/** An error that came inside a stream, or from a binding: its SDK's object, or the provider's own JSON. */
export function reportedError(error: unknown, unbilled = false): ModelError {
  const { message, type, code, statusCode } = Object(error) as Record<string, unknown>;
  const status = [statusCode, code].map(Number).find((it) => it >= 400 && it < 600);
  const reason = typeof message === "string" ? message : typeof error === "string" ? error : JSON.stringify(error);
  return new ModelError(kindOf(status, `${type} ${code} ${reason}`), reason, { unbilled, status });
}

export function toModelError(error: unknown, sent: boolean): ModelError {
  if (error instanceof ModelError) return error;
  // An SDK wraps what the response's body throws.
  if (error instanceof Error && error.cause instanceof ModelError) return error.cause;
  if (!sent || error instanceof Refusal) return new ModelError("final", messageOf(error), { unbilled: true });
  if (error instanceof Error && "statusCode" in error && Number(error.statusCode) >= 400) return reportedError(error);
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return new ModelError("retryable", `The connection failed: ${messageOf(cause)}`);
}

function reasonIn(body: string): string {
  try {
    const [json] = [JSON.parse(body)].flat();
    const { error } = json;
    const reasons = [error?.message ?? error ?? json.message ?? json.detail, error?.metadata?.raw];
    return reasons.filter((it) => typeof it === "string").join(": ") || body;
  } catch {
    return body.trim();
  }
}

function retryAfterMs(headers: Headers, body: string): number | undefined {
  const header = headers.get("retry-after") || undefined;
  const waitMs = [
    Number(headers.get("retry-after-ms") || undefined),
    Number(header) * 1000,
    Date.parse(header ?? "") - Date.now(),
    // Google puts it in the body.
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ].find(Number.isFinite);
  return waitMs === undefined ? undefined : Math.min(Math.max(0, Math.ceil(waitMs)), limits.believedRetryAfterMs);
}

export function replyTooLong(): ModelError {
  return new ModelError("final", `The reply is over ${limits.modelReplyChars} characters.`);
}
