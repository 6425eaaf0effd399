import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv, type ErrorObject } from "ajv";

const MODULES = join(import.meta.dirname, "../../../node_modules");
const CACHE = join(MODULES, ".cache/covey-request-schemas");

interface Source {
  /** The makers' package. */
  from: string;
  /** TypeScript that exports the type of a request's body as `Body`. */
  types: string;
  /** The service skips a field that it does not know. */
  isOpen?: boolean;
}

const named = (from: string, path: string, type: string): Source => ({
  from,
  types: `import type { ${type} } from "${from}${path}"; export type Body = ${type};`,
});

const SOURCES = {
  anthropic: named("@anthropic-ai/sdk", "/resources/messages/messages.js", "MessageCreateParamsStreaming"),
  anthropicBeta: named("@anthropic-ai/sdk", "/resources/beta/messages/messages.js", "MessageCreateParamsStreaming"),
  chat: named("openai", "/resources/chat/completions/completions.js", "ChatCompletionCreateParams"),
  responses: named("openai", "/resources/responses/responses.js", "ResponseCreateParamsStreaming"),
  openrouter: named("@openrouter/sdk", "/models/chatrequest.js", "ChatRequest$Outbound"),
  ollama: { ...named("ollama", "/browser", "ChatRequest"), isOpen: true },
  workersAi: { ...named("@cloudflare/workers-types", "/index.ts", "ChatCompletionsMessagesInput"), isOpen: true },
  // Google's SDK has a type for each field of the body, and none for the whole.
  google: {
    from: "@google/genai",
    types: `import type { Content, GenerationConfig, Tool, ToolConfig } from "@google/genai";
      export type Body = {
        contents: Content[]; systemInstruction?: Content; tools?: Tool[]; toolConfig?: ToolConfig;
        generationConfig?: GenerationConfig;
      };`,
  },
} satisfies Record<string, Source>;

const ajv = new Ajv({ strict: false, validateSchema: false, inlineRefs: false, code: { optimize: false } });

/** Gives a function that says how a body departs from the type in its provider's own SDK, if it does. */
export async function typeCheck(name: keyof typeof SOURCES): Promise<(body: unknown) => string | undefined> {
  const validate = ajv.compile(await schemaOf(SOURCES[name]));
  return (body) => (validate(body) ? undefined : describe(validate.errors ?? []));
}

/** Reading the types takes seconds, so the schema is kept for each version of the package. */
async function schemaOf(source: Source): Promise<object> {
  const { version } = JSON.parse(readFileSync(join(MODULES, source.from, "package.json"), "utf8"));
  const hash = createHash("sha256").update(JSON.stringify([source, version]));
  const file = join(CACHE, `${hash.digest("hex")}.json`);
  if (!existsSync(file)) {
    mkdirSync(CACHE, { recursive: true });
    const draft = join(CACHE, randomUUID());
    writeFileSync(`${draft}.ts`, source.types);
    const { createGenerator } = await import("ts-json-schema-generator");
    const options = { skipTypeCheck: true, jsDoc: "none", additionalProperties: source.isOpen ?? false } as const;
    writeFileSync(draft, JSON.stringify(createGenerator({ path: `${draft}.ts`, ...options }).createSchema("Body")));
    rmSync(`${draft}.ts`);
    // Another test file may be reading it.
    renameSync(draft, file);
  }
  return JSON.parse(readFileSync(file, "utf8"));
}

/** Every branch of a union has its own complaint. The ones that reach deepest name the fault. */
function describe(errors: ErrorObject[]): string {
  const depth = ({ instancePath }: ErrorObject): number => instancePath.split("/").length;
  const deepest = Math.max(...errors.map(depth));
  const lines = errors
    .filter((error) => depth(error) === deepest && error.keyword !== "anyOf")
    .map(({ instancePath, message, params }) => `${instancePath} ${message} ${params.additionalProperty ?? ""}`.trim());
  return [...new Set(lines)].join("; ");
}
