import type { ApiError } from "../../api/problems.ts";
import { type Done, secondsToNextDay } from "../../objects/session/requests/completion.ts";
import { Refusal, type RefusalStatus } from "../../refusal.ts";
import type { AppContext } from "../context.ts";
import { answerError } from "../errors.ts";
import { KEY_REUSED } from "../repeats.ts";
import { warn } from "../warnings.ts";
import { SAMPLING_FIELDS } from "./settings.ts";

const STATUSES: Record<string, RefusalStatus> = { run_killed: 409, over_quota: 429 };

export const UNREACHABLE = { type: "unavailable", message: "The session cannot be reached. Its work goes on." };

export function warnOfAnswer(c: AppContext, { keyReused, unsupported = [] }: Done): void {
  if (keyReused) warn(c, "Idempotency-Key", KEY_REUSED);
  for (const [setting, field] of Object.entries(SAMPLING_FIELDS)) {
    if (unsupported.includes(setting)) warn(c, field, "The agent's model does not take it as it was given.");
  }
}

export function failedAnswer(c: AppContext, { type, message }: ApiError): Response {
  const retryAfter = type === "over_quota" ? secondsToNextDay(c.var.network.now()) : undefined;
  const response = answerError(new Refusal(STATUSES[type] ?? 502, type, message, retryAfter), c);
  // The work has had its retries. The OpenAI SDKs would otherwise start all of it again.
  response.headers.set("x-should-retry", "false");
  return response;
}
