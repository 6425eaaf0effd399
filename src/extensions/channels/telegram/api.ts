import type { ApiError, ApiResponse } from "grammy/types";
import { Api, type ApiClientOptions, GrammyError, HttpError } from "grammy/web";
import type { Transport } from "../../../api/adapter.ts";
import { withoutEndSlashes } from "../../../net/base-url.ts";
import type { TelegramSettings } from "../config/accounts.ts";
import { sha256 } from "../digest.ts";
import { apiFetch, ChatFailure, FILE_TIMEOUT_MS, httpFailure, required } from "../service.ts";

export const SECRET_HEADER = "x-telegram-bot-api-secret-token";
export const UPDATE_TYPES = ["message", "callback_query"] as const;

export function tokenOf(settings: TelegramSettings): string {
  return required(settings.botToken, "telegram.botToken");
}

export function apiRootOf(settings: TelegramSettings): string {
  return withoutEndSlashes(settings.apiRoot ?? "https://api.telegram.org");
}

/** Only Telegram and the token's holder can know the derived secret, so a config needs none of its own. */
export function webhookSecretOf(settings: TelegramSettings): string {
  return settings.webhookSecret || sha256(`covey-webhook:${tokenOf(settings)}`);
}

/** Makes calls to the Bot API, whose errors become `ChatFailure`s. */
export type Call = <T>(use: (api: Api) => Promise<T>) => Promise<T>;

function refusal({ error_code, description, parameters }: Omit<ApiError, "ok">): ChatFailure {
  const moved = parameters?.migrate_to_chat_id;
  const reason = description + (moved ? ` (its id is now ${moved})` : "");
  return httpFailure("Telegram", error_code, reason, parameters?.retry_after);
}

export function botApi(settings: TelegramSettings, transport: Transport): Call {
  // grammY's types are those of its Node build, which uses node-fetch.
  const fetch = apiFetch("Telegram", transport) as unknown as ApiClientOptions["fetch"];
  const options = { apiRoot: apiRootOf(settings), fetch };
  return async (use) => {
    try {
      return await use(new Api(tokenOf(settings), options));
    } catch (error) {
      if (error instanceof GrammyError) throw refusal(error);
      if (!(error instanceof HttpError)) throw error;
      if (error.error instanceof ChatFailure) throw error.error;
      throw new ChatFailure("Telegram's answer was not JSON.", { permanent: false });
    }
  };
}

/** grammY's own upload does not quote the file's name, and streams a body whose length is known. */
export async function upload(settings: TelegramSettings, transport: Transport, method: string, body: FormData) {
  const url = `${apiRootOf(settings)}/bot${tokenOf(settings)}/${method}`;
  const response = await apiFetch("Telegram", transport, FILE_TIMEOUT_MS)(url, { method: "POST", body });
  const answer = (await response.json().catch(() => undefined)) as ApiResponse<unknown> | undefined;
  if (!answer?.ok) throw refusal({ error_code: response.status, description: "", ...answer });
}
