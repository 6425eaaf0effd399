import { z } from "zod";
import type { Remark } from "../../../config/document.ts";
import { flag, group, list, mapOf, text } from "../../../config/keys.ts";
import type { Config } from "../../../config/schema.ts";

/** Services with OpenAI's `/audio/transcriptions`, in the order in which their keys choose one. */
export const TRANSCRIBERS = new Map([
  ["groq", { baseUrl: "https://api.groq.com/openai/v1", secret: "GROQ_API_KEY", model: "whisper-large-v3-turbo" }],
  ["openai", { baseUrl: "https://api.openai.com/v1", secret: "OPENAI_API_KEY", model: "gpt-transcribe" }],
  ["mistral", { baseUrl: "https://api.mistral.ai/v1", secret: "MISTRAL_API_KEY", model: "voxtral-mini-latest" }],
]);

const request = z.object({
  baseUrl: text("The address before `/audio/transcriptions`. Unset, it is the provider's."),
  headers: mapOf(z.string(), "Further headers of the request."),
  language: text("The language that is spoken, such as `de`. Unset, the model finds it."),
  prompt: text("Names and spellings for the model to expect."),
  maxBytes: z.int().positive().optional().describe("A larger recording is not sent."),
  timeoutSeconds: z.number().positive().optional().describe("The time for one recording, up to 40."),
});

const model = request.extend({
  provider: text("`openai`, `groq`, `mistral`, or a provider under `models.providers` with the same endpoint."),
  model: text("The model's id. Each of those three providers has a default."),
  capabilities: list("Covey uses an entry that has `audio` here, or no list."),
});
export type AudioModel = z.infer<typeof model>;

export const mediaSchema = group({
  models: z.array(model).optional().describe("The models that transcribe voice notes, tried in this order."),
  audio: request
    .extend({
      enabled: flag("With no model listed, true uses a provider whose key is set. False transcribes nothing."),
      models: z.array(model).optional().describe("The older place of `tools.media.models`. These are tried first."),
      echoTranscript: flag("Whether the chat is shown what was heard."),
      echoFormat: text("How it is shown, with `{transcript}` in it."),
    })
    .optional(),
});

export function listedAudioModels({ tools: { media } }: Config): AudioModel[] {
  const shared = (media?.models ?? []).filter(({ capabilities }) => capabilities?.includes("audio") ?? true);
  return [...(media?.audio?.models ?? []), ...shared];
}

/** OpenClaw also runs local programs, and speaks to services with other protocols. */
export function isUsable(config: Config, { provider = "", model, baseUrl }: AudioModel): boolean {
  if (TRANSCRIBERS.has(provider)) return true;
  const own = Object.hasOwn(config.models.providers, provider) ? config.models.providers[provider] : undefined;
  return Boolean(model && (baseUrl ?? config.tools.media?.audio?.baseUrl ?? own?.baseUrl));
}

export function adviseOnAudio(config: Config): Remark[] {
  const unusable = listedAudioModels(config).filter((entry) => !isUsable(config, entry));
  if (unusable.length === 0) return [];
  const names = [...new Set(unusable.map(({ provider }) => provider ?? "a command"))].join(", ");
  const message = `Covey cannot transcribe with ${names}. It needs openai, groq, mistral, or a \`baseUrl\` and \`model\` for OpenAI's /audio/transcriptions.`;
  return [{ path: ["tools", "media"], message }];
}
