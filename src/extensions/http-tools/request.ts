import { backoffMs, sleep, untilAborted } from "../../actor/time.ts";
import type { ToolCallRequest } from "../../api/event-schemas.ts";
import { fillSecrets } from "../../config/secrets.ts";
import { readUpTo } from "../../net/body.ts";
import { withDeadline } from "../../net/deadline.ts";
import { guardedFetch } from "../../net/fetch.ts";
import { signedHeaders } from "../../net/signature.ts";
import { identityOf } from "../../objects/session/tools/identity.ts";
import {
  errorResult,
  type Suspension,
  type ToolCall,
  type ToolResult,
  textResult,
} from "../../objects/session/tools/tool.ts";
import { Refusal } from "../../refusal.ts";
import { cutWithMark } from "../../text/cut.ts";
import type { HttpToolConfig } from "./config.ts";
import { awaitResult, expectResult } from "./late-results.ts";
import { httpToolLimits } from "./limits.ts";

type Call = ToolCall & { signal: AbortSignal };

interface Answer {
  status: number;
  text: string;
  isCut: boolean;
}

const BACKOFF_MS = 500;
const ERROR_CHARS = 2000;

/** The app or its proxy has failed, which says nothing of whether the call took effect. */
function isOutage(status: number): boolean {
  return status >= 500 || status === 408;
}

function post({ session, signal }: Call, settings: HttpToolConfig, request: ToolCallRequest): Promise<Answer> {
  const { tenant, host } = session;
  const body = JSON.stringify(request);
  const own = Object.entries(settings.headers ?? {}).map(([name, it]) => [name.toLowerCase(), fillSecrets(it, tenant)]);
  const signed = signedHeaders(fillSecrets(settings.secret, tenant), request.callId, body, host.now());
  const init = {
    method: "POST",
    headers: { ...Object.fromEntries(own), ...signed },
    body,
    redirect: "manual" as const,
  };
  const send = guardedFetch({ allowPrivate: tenant.allowPrivateUrls });
  return withDeadline(host, signal, settings.timeoutSeconds * 1000, async (deadline) => {
    const response = await send(fillSecrets(settings.url, tenant), { ...init, signal: deadline });
    const { bytes, isCut } = await readUpTo(response, httpToolLimits.httpToolResultBytes);
    return { status: response.status, text: new TextDecoder().decode(bytes), isCut };
  });
}

/** Only a repeatable tool is tried again. Every attempt has the same `callId`. */
async function postWithRetries(call: Call, settings: HttpToolConfig, request: ToolCallRequest): Promise<Answer> {
  const { session, signal } = call;
  for (let attempt = 1; settings.repeatable && attempt < httpToolLimits.httpToolAttempts; attempt++) {
    try {
      const answer = await post(call, settings, request);
      if (!isOutage(answer.status) && answer.status !== 429) return answer;
    } catch (error) {
      if (error instanceof Refusal || signal.aborted) throw error;
    }
    const pauseMs = backoffMs(session.host, attempt, BACKOFF_MS);
    await untilAborted(signal, sleep(session.host, pauseMs));
  }
  return post(call, settings, request);
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function resultOf({ status, text, isCut }: Answer): ToolResult {
  if (status >= 300) {
    const error = `The app answered HTTP ${status}. ${cutWithMark(text, ERROR_CHARS)}`.trim();
    // For a thrown error, the core tells the model that the call may have taken effect.
    if (isOutage(status)) throw new Error(error);
    return errorResult(error);
  }
  if (isCut)
    return errorResult(`The call was made, but its result is over ${httpToolLimits.httpToolResultBytes} bytes.`);
  // The model gets the text as it came, since parsing would round long numbers.
  return { ...textResult(text || "(no output)"), details: jsonIn(text) };
}

export async function callApp(
  tool: string,
  settings: HttpToolConfig,
  args: Record<string, unknown>,
  call: Call,
): Promise<ToolResult | Suspension> {
  await expectResult(call);
  const answer = await postWithRetries(call, settings, { ...identityOf(call), tool, args });
  call.signal.throwIfAborted();
  return answer.status === 202 ? awaitResult(call, settings.deadlineSeconds * 1000) : resultOf(answer);
}
