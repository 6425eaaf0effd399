import type { RESTError, RESTRateLimit } from "discord-api-types/v10";
import type { Transport } from "../../../api/adapter.ts";
import { withoutEndSlashes } from "../../../net/base-url.ts";
import { USER_AGENT, VERSION } from "../../../net/user-agent.ts";
import type { DiscordSettings } from "../config/accounts.ts";
import { apiFetch, FILE_TIMEOUT_MS, httpFailure, required, retryAfterHeader } from "../service.ts";

export type Call = <T>(method: "GET" | "POST" | "PATCH" | "PUT", path: string, body?: object) => Promise<T>;

export function tokenOf(settings: DiscordSettings): string {
  return required(settings.token, "discord.token").replace(/^Bot /, "");
}

export function restApi(settings: DiscordSettings, transport: Transport): Call {
  const root = withoutEndSlashes(settings.apiRoot ?? "https://discord.com/api/v10");
  return async <T>(method: string, path: string, body?: object) => {
    const isForm = body instanceof FormData;
    const response = await apiFetch(
      "Discord",
      transport,
      isForm ? FILE_TIMEOUT_MS : undefined,
    )(root + path, {
      method,
      headers: {
        authorization: `Bot ${tokenOf(settings)}`,
        // Discord blocks a client whose agent is not of this form.
        "user-agent": `DiscordBot (covey, ${VERSION}) ${USER_AGENT}`,
        ...(body && !isForm && { "content-type": "application/json" }),
      },
      body: isForm ? body : body && JSON.stringify(body),
    });
    if (response.ok) return (response.status === 204 ? undefined : await response.json()) as T;
    const error = (await response.json().catch(() => ({}))) as Partial<RESTError & RESTRateLimit>;
    // "Invalid Form Body" names no field; `errors` does.
    const reason = [error.message, error.errors && JSON.stringify(error.errors)].filter(Boolean).join(" ");
    throw httpFailure("Discord", response.status, reason, error.retry_after ?? retryAfterHeader(response));
  };
}

/** A model or a hook may have chosen the id, and it must stay one part of the path. */
export function channelPath(id: string): string {
  return `/channels/${encodeURIComponent(id).replaceAll(".", "%252E")}`;
}
