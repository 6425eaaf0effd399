import { z } from "zod";
import type { Attachment } from "../../../api/adapter.ts";
import { fillSecrets } from "../../../config/secrets.ts";
import type { TenantSnapshot } from "../../../config/snapshot.ts";
import { bearerHeaders } from "../../../models/endpoint.ts";
import { withoutEndSlashes } from "../../../net/base-url.ts";
import { readUpTo } from "../../../net/body.ts";
import { withDeadline } from "../../../net/deadline.ts";
import { guardedFetch } from "../../../net/fetch.ts";
import type { Session } from "../../../objects/session/session.ts";
import { Refusal } from "../../../refusal.ts";
import { type AudioModel, isUsable, listedAudioModels, TRANSCRIBERS } from "../config/media.ts";
import { channelsLimits } from "../limits.ts";
import { FILE_TIMEOUT_MS, httpFailure } from "../service.ts";
import { tooLarge } from "./download.ts";

type Audio = Attachment & { content: Uint8Array };

/** The services tell the format by the file's name, and a voice note has none, or one that they do not know. */
const FORMATS: [type: RegExp, extension: string][] = [
  [/og[ga]|opus/i, "ogg"],
  [/mp4|m4a/i, "m4a"],
  [/mpeg|mp3/i, "mp3"],
  [/wav/i, "wav"],
  [/webm/i, "webm"],
  [/flac/i, "flac"],
];

const answerSchema = z.object({ text: z.string() });
const errorSchema = z.object({ error: z.object({ message: z.string() }) });

function ownProvider({ config }: TenantSnapshot, name: string) {
  return Object.hasOwn(config.models.providers, name) ? config.models.providers[name] : undefined;
}

/** A key alone turns nothing on: a person's voice goes to another service only if the config says so. */
function modelsOf(tenant: TenantSnapshot): AudioModel[] {
  const { config, secrets } = tenant;
  const { enabled, ...defaults } = config.tools.media?.audio ?? {};
  const listed = listedAudioModels(config).filter((entry) => isUsable(config, entry));
  const keyed = [...TRANSCRIBERS].find(([name, { secret }]) => ownProvider(tenant, name)?.apiKey || secrets[secret]);
  const chosen = listed.length === 0 && enabled && keyed ? [{ provider: keyed[0] }] : listed;
  return enabled === false ? [] : chosen.map((entry) => ({ ...defaults, ...entry }));
}

export function assertTranscribes(tenant: TenantSnapshot): void {
  if (modelsOf(tenant).length === 0)
    throw new Refusal(409, "not_configured", "Transcription is not set up (tools.media.audio). Please write instead.");
  if (tenant.capped.tenant) throw new Refusal(429, "over_quota", tenant.capped.tenant);
}

/** Only the tenant's own keys are used, since a transcription is not counted against the operator's caps. */
function endpointOf(tenant: TenantSnapshot, entry: AudioModel) {
  const [known, own] = [TRANSCRIBERS.get(entry.provider ?? ""), ownProvider(tenant, entry.provider ?? "")];
  const fill = (value: string) => fillSecrets(value, tenant).trim();
  const baseUrl = entry.baseUrl ?? own?.baseUrl;
  const usualKey = known && (!baseUrl || tenant.secrets[known.secret]) ? `\${${known.secret}}` : "";
  const headers = Object.entries({ ...own?.headers, ...entry.headers }).map(([name, value]) => [name, fill(value)]);
  return {
    baseUrl: withoutEndSlashes(fill(baseUrl ?? known?.baseUrl ?? "")),
    apiKey: fill(own?.apiKey ?? usualKey),
    headers: Object.fromEntries(headers),
    allowPrivate: tenant.allowPrivateUrls,
  };
}

function formOf({ provider = "", model, language, prompt }: AudioModel, { name, mediaType = "", content }: Audio) {
  const form = new FormData();
  const id = model ?? TRANSCRIBERS.get(provider)?.model;
  // Only this model takes a list of languages, in place of one.
  const fields = { model: id, [id?.startsWith("gpt-transcribe") ? "languages[]" : "language"]: language, prompt };
  for (const [field, value] of Object.entries(fields)) if (value) form.set(field, value);
  const extensionOf = (text = "") => FORMATS.find(([type]) => type.test(text))?.[1];
  const extension = extensionOf(mediaType) ?? extensionOf(name.split(".").at(-1));
  form.set("file", new Blob([content], { type: mediaType }), extension ? `audio.${extension}` : name);
  return form;
}

async function ask(tenant: TenantSnapshot, entry: AudioModel, audio: Audio, signal: AbortSignal): Promise<string> {
  if (entry.maxBytes && audio.content.length > entry.maxBytes) throw tooLarge(entry.maxBytes);
  const endpoint = endpointOf(tenant, entry);
  const response = await guardedFetch(endpoint)(`${endpoint.baseUrl}/audio/transcriptions`, {
    method: "POST",
    headers: bearerHeaders(endpoint),
    body: formOf(entry, audio),
    redirect: "error",
    signal,
  });
  const { bytes } = await readUpTo(response, channelsLimits.chatResponseBytes);
  const answer = await new Response(bytes).json().catch(() => undefined);
  const reason = errorSchema.safeParse(answer).data?.error.message ?? "";
  if (!response.ok) throw httpFailure("The transcription service", response.status, reason);
  const text = answerSchema.safeParse(answer).data?.text.trim();
  if (text === undefined) throw new Refusal(502, "bad_answer", "The transcription service answered with no text.");
  return text;
}

/** Asks each model in turn, and throws the last one's failure. */
export async function transcribe({ host, tenant }: Session, audio: Audio, signal: AbortSignal): Promise<string> {
  let failure: unknown;
  for (const entry of modelsOf(tenant)) {
    try {
      const timeoutMs = Math.min(FILE_TIMEOUT_MS, (entry.timeoutSeconds ?? Infinity) * 1000);
      const text = await withDeadline(host, signal, timeoutMs, (deadline) => ask(tenant, entry, audio, deadline));
      if (text) return text;
      failure = new Refusal(415, "no_speech", "No words were heard in it.");
      break;
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}
