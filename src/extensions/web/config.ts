import { z } from "zod";
import { isTable, setDefault, valueAt } from "../../config/document.ts";
import { group, mapOf, text } from "../../config/keys.ts";
import type { ConfigPart } from "../../config/part.ts";
import { ssrfPolicySchema } from "../../config/sections/shared.ts";

export const DEFAULT_RESPONSE_BYTES = 2_000_000;

const timeoutSeconds = z.number().positive().max(600).default(30).describe("The time for one request.");

const fetchSchema = z.object({
  enabled: z.boolean().default(true).describe("Whether `web_fetch` exists."),
  maxChars: z
    .int()
    .positive()
    .optional()
    .describe("How much of a page's text is kept, unless the call says otherwise. The default is 200,000."),
  maxCharsCap: z.int().positive().optional().describe("The most that a call's `maxChars` may ask for."),
  maxResponseBytes: z
    .int()
    .min(1)
    .max(10_000_000)
    .default(DEFAULT_RESPONSE_BYTES)
    .describe(
      "A page is cut at this size. A document such as a PDF may have 16 MiB, unless this is below its default.",
    ),
  timeoutSeconds,
  maxRedirects: z.int().min(0).max(20).default(3).describe("Redirects that are followed."),
  readability: z.boolean().default(true).describe("Whether a page is reduced to its main content."),
  userAgent: text("The `User-Agent` header."),
  headers: mapOf(
    z.string(),
    "Headers for every host that the model chooses. They do not follow a redirect to another origin.",
  ),
  ssrfPolicy: ssrfPolicySchema.prefault({}),
});

const searchSchema = z.object({
  enabled: z.boolean().default(true).describe("Whether `web_search` exists, once a provider is set up."),
  provider: text("`brave` or `searxng`. The default is the first of them that is set up."),
  maxResults: z.int().min(1).max(10).default(5).describe("Results when the call names no `count`."),
  timeoutSeconds,
  apiKey: text("The Brave Search key. The default is the secret `BRAVE_API_KEY`."),
  brave: group({
    apiKey: text("Overrides `tools.web.search.apiKey`."),
    baseUrl: text("A server that stands in for `https://api.search.brave.com`."),
  }),
  searxng: group({
    baseUrl: text("The SearXNG instance. The default is the secret `SEARXNG_BASE_URL`."),
    categories: text("Categories, with commas between them."),
    language: text("The language of results, such as `en`."),
  }),
});

const webSchema = z.object({ fetch: fetchSchema.prefault({}), search: searchSchema.prefault({}) });

declare module "../../config/schema.ts" {
  interface ToolsConfig {
    web: z.infer<typeof webSchema>;
  }
}

const config: ConfigPart = {
  tools: { web: webSchema.prefault({}) },
  translate(input) {
    for (const provider of ["brave", "searxng"]) {
      const settings = valueAt(input, ["plugins", "entries", provider, "config", "webSearch"]);
      if (isTable(settings)) setDefault(input, ["tools", "web", "search", provider], settings);
    }
    return [];
  },
};

export default config;
