import { z } from "zod";
import { agentKeys } from "../../config/agents.ts";
import { isTable, type Remark, setDefault, type Table, tablesAt, valueAt } from "../../config/document.ts";
import { flag, group, mapOf, text } from "../../config/keys.ts";
import type { ConfigPart } from "../../config/part.ts";
import type { Config } from "../../config/schema.ts";
import { UNSUPPORTED_PROVIDERS } from "./providers.ts";

const searchSchema = z.object({
  enabled: flag("False takes the memory tools away. True offers them before there is a note."),
  provider: text(
    "The provider of embeddings: `openai`, `gemini`, `ollama`, `mistral`, `voyage`, `openai-compatible`, or one in `models.providers` that speaks OpenAI's protocol. Unset, the search is by keywords.",
  ),
  model: text(
    "The embedding model, in place of the provider's usual one. After a change, the notes are embedded again.",
  ),
  remote: group({
    baseUrl: text("A server with OpenAI's `/embeddings`, in place of the provider's."),
    apiKey: text("The key for it. The provider's own key is never sent there."),
    headers: mapOf(z.string(), "Sent with each request."),
  }),
  outputDimensionality: z
    .int()
    .positive()
    .optional()
    .describe("The size of a vector, if the model has several. It is sent as `dimensions`."),
  inputType: text("Sent as `input_type`."),
  queryInputType: text("The same, for a query."),
  documentInputType: text("The same, for a note."),
  query: group({
    maxResults: z.int().positive().optional().describe("Results when the call names no number. The default is 6."),
    minScore: z.number().min(0).max(1).optional().describe("The least score of a result. The default is 0.1."),
  }),
});
export type SearchSettings = z.infer<typeof searchSchema>;

const memorySchema = group({ search: searchSchema.optional() });
const compactionSchema = group({
  memoryFlush: group({
    enabled: flag("Whether a compaction saves notes. Unset, it does in a main session and in an end user's sessions."),
  }),
});

declare module "../../config/schema.ts" {
  interface Config {
    memory?: z.infer<typeof memorySchema>;
  }
}

declare module "../../config/agents.ts" {
  interface AgentKeys {
    memory?: z.infer<typeof memorySchema>;
    compaction?: z.infer<typeof compactionSchema>;
  }
}

export function searchSettings(config: Config, agentId: string): SearchSettings {
  const { own, defaults } = agentKeys(config, agentId);
  const layers = [config, defaults, own].map((it) => it.memory?.search);
  return Object.assign({}, ...layers, { query: Object.assign({}, ...layers.map((it) => it?.query)) });
}

export function flushSetting(config: Config, agentId: string): boolean | undefined {
  const { own, defaults } = agentKeys(config, agentId);
  return own.compaction?.memoryFlush?.enabled ?? defaults.compaction?.memoryFlush?.enabled;
}

/** OpenClaw once had `memorySearch`, among the agents' settings. A wrong value there is left to be warned of as unused. */
function moveOldKeys(input: Table): Remark[] {
  const places = [
    [valueAt(input, ["agents", "defaults"]), input],
    ...tablesAt(input, ["agents", "list"]).map(([, it]) => [it, it]),
  ];
  for (const [from, to] of places) {
    if (!isTable(from) || !searchSchema.safeParse(from.memorySearch).success) continue;
    if (setDefault(to, ["memory", "search"], from.memorySearch)) delete from.memorySearch;
  }
  return [];
}

function advise(config: Config): Remark[] {
  const places = [
    { path: [], memory: config.memory },
    ...config.agents.list.map(({ id }, index) => ({
      path: ["agents", "list", index],
      memory: agentKeys(config, id).own.memory,
    })),
  ];
  return places
    .filter(({ memory }) => UNSUPPORTED_PROVIDERS.includes(memory?.search?.provider ?? ""))
    .map(({ path }) => ({
      path: [...path, "memory", "search", "provider"],
      message: "is one that Covey cannot run, so notes are searched by keywords alone. Ollama can serve a local model.",
    }));
}

const config: ConfigPart = {
  keys: { memory: memorySchema },
  agent: { memory: memorySchema.describe("Settings over those of `memory`."), compaction: compactionSchema },
  newKeys: [
    "memory",
    ...["defaults", "list.*", "entries.*"].flatMap((agent) =>
      ["memory", "memorySearch", "compaction"].map((key) => `agents.${agent}.${key}`),
    ),
  ],
  translate: moveOldKeys,
  advise,
};

export default config;
