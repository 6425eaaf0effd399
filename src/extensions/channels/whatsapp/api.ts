import { z } from "zod";
import type { Transport } from "../../../api/adapter.ts";
import { withoutEndSlashes } from "../../../net/base-url.ts";
import type { WhatsAppSettings } from "../config/accounts.ts";
import { apiFetch, ChatFailure, FILE_TIMEOUT_MS, httpFailure, required, retryAfterHeader } from "../service.ts";
import { OUTSIDE_WINDOW, WindowClosed } from "./news.ts";

/** The Graph API tells a rate limit by its code, mostly with the status 400 and no time to wait. */
const PAUSES_MS: Record<number, number> = { 4: 60_000, 80007: 60_000, 130429: 1000, 131056: 6000 };
/** An unknown error, a service that is down, and an account in maintenance. */
const PASSING_CODES = new Set([1, 2, 131000, 131016, 131057, 133004]);

export const errorSchema = z.object({
  code: z.number().default(0),
  title: z.string().optional(),
  message: z.string().optional(),
  error_data: z.object({ details: z.string().optional() }).optional().catch(undefined),
});

export function reasonOf({ code, title, message, error_data }: z.infer<typeof errorSchema>): string {
  return `${error_data?.details ?? message ?? title ?? "An error"} (code ${code})`;
}

export type Call = <T>(method: "GET" | "POST", path: string, body?: object) => Promise<T>;

export function apiRootOf(settings: WhatsAppSettings): string {
  return withoutEndSlashes(settings.apiRoot ?? "https://graph.facebook.com/v23.0");
}

export function numberOf(settings: WhatsAppSettings): string {
  return required(settings.phoneNumberId, "whatsapp.phoneNumberId");
}

export function authorization(settings: WhatsAppSettings): { authorization: string } {
  return { authorization: `Bearer ${required(settings.accessToken, "whatsapp.accessToken")}` };
}

async function failureOf(response: Response): Promise<ChatFailure> {
  const error = z.object({ error: errorSchema }).safeParse(await response.json().catch(() => undefined)).data?.error;
  const failure = httpFailure("WhatsApp", response.status, error ? reasonOf(error) : "", retryAfterHeader(response));
  const code = error?.code ?? 0;
  if (code === OUTSIDE_WINDOW) return new WindowClosed(failure.message);
  const retryAfterMs = failure.retryAfterMs ?? PAUSES_MS[code];
  const permanent = failure.permanent && !retryAfterMs && !PASSING_CODES.has(code);
  return new ChatFailure(failure.message, { permanent, retryAfterMs });
}

export function graphApi(settings: WhatsAppSettings, transport: Transport): Call {
  return async <T>(method: string, path: string, body?: object) => {
    const isForm = body instanceof FormData;
    const request = apiFetch("WhatsApp", transport, isForm ? FILE_TIMEOUT_MS : undefined);
    const response = await request(`${apiRootOf(settings)}/${path}`, {
      method,
      headers: { ...authorization(settings), ...(body && !isForm && { "content-type": "application/json" }) },
      body: isForm ? body : body && JSON.stringify(body),
    });
    if (!response.ok) throw await failureOf(response);
    return (await response.json()) as T;
  };
}
