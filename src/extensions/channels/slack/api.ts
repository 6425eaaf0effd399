import type {
  AssistantThreadsSetStatusRequest,
  AuthTestResponse,
  ChatPostMessageRequest,
  ChatUpdateRequest,
  ConversationsInfoRequest,
  ConversationsInfoResponse,
  ConversationsOpenRequest,
  FilesCompleteUploadExternalRequest,
  FilesGetUploadURLExternalRequest,
  FilesInfoRequest,
  FilesInfoResponse,
  SlackAPIResponse,
} from "slack-web-api-client";
import type { Transport } from "../../../api/adapter.ts";
import { withoutEndSlashes } from "../../../net/base-url.ts";
import type { SlackSettings } from "../config/accounts.ts";
import { apiFetch, ChatFailure, httpFailure, required, retryAfterHeader } from "../service.ts";

/** The library's own client takes no `fetch`, so its requests could not be guarded. Its types check ours. */
interface Methods {
  "auth.test": [object, AuthTestResponse];
  "chat.postMessage": [ChatPostMessageRequest, { ts: string; channel: string }];
  "chat.update": [ChatUpdateRequest, object];
  "conversations.info": [ConversationsInfoRequest, ConversationsInfoResponse];
  "conversations.open": [ConversationsOpenRequest, { channel: { id: string } }];
  "files.getUploadURLExternal": [FilesGetUploadURLExternalRequest, { upload_url: string; file_id: string }];
  "files.completeUploadExternal": [FilesCompleteUploadExternalRequest, object];
  "files.info": [FilesInfoRequest, FilesInfoResponse];
  "assistant.threads.setStatus": [AssistantThreadsSetStatusRequest, object];
}

export type Call = <M extends keyof Methods>(
  method: M,
  args: Methods[M][0],
) => Promise<Methods[M][1] & { headers: Headers }>;

const PASSING_ERRORS = new Set([
  "ratelimited",
  "rate_limited",
  "internal_error",
  "fatal_error",
  "service_unavailable",
  "request_timeout",
  "team_added_to_org",
]);

export function apiRootOf(settings: SlackSettings): string {
  return withoutEndSlashes(settings.apiRoot ?? "https://slack.com/api");
}

export function authorization(settings: SlackSettings): { authorization: string } {
  return { authorization: `Bearer ${required(settings.botToken, "slack.botToken")}` };
}

export function webApi(settings: SlackSettings, transport: Transport): Call {
  return async (method, args) => {
    // Every method takes a form, and only some take JSON.
    const fields = Object.entries(args)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]): [string, string] => [name, typeof value === "string" ? value : JSON.stringify(value)]);
    const response = await apiFetch("Slack", transport)(`${apiRootOf(settings)}/${method}`, {
      method: "POST",
      headers: { ...authorization(settings), "content-type": "application/x-www-form-urlencoded" },
      body: new URLSearchParams(fields).toString(),
    });
    const retryAfter = retryAfterHeader(response);
    if (!response.ok) throw httpFailure("Slack", response.status, await response.text(), retryAfter);
    const result = (await response.json()) as SlackAPIResponse & { needed?: string };
    if (result.ok) return { ...result, headers: response.headers } as never;
    throw new ChatFailure(`Slack refused ${method}: ${result.error}${result.needed ? ` (${result.needed})` : ""}`, {
      permanent: !PASSING_ERRORS.has(result.error ?? ""),
      retryAfterMs: retryAfter && retryAfter * 1000,
    });
  };
}
