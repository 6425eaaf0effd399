import { z } from "zod";
import { Refusal } from "../../refusal.ts";
import type { SearchProvider, SearchResult } from "./provider.ts";

const result = z.object({
  title: z.string().nullish(),
  url: z.string().nullish(),
  content: z.string().nullish(),
  publishedDate: z.string().nullish(),
});

const answer = z.object({
  results: z.array(result),
  /** Pairs of an engine's name and what went wrong. */
  unresponsive_engines: z.array(z.array(z.string())).catch([]),
});

function resultsOf({ results, unresponsive_engines: failed }: z.infer<typeof answer>): SearchResult[] {
  // An instance whose engines are blocked still answers 200, which would read as if the web had nothing.
  if (results.length === 0 && failed.length > 0) {
    const reasons = failed.map((it) => it.join(": ")).join(", ");
    throw new Refusal(
      502,
      "search_failed",
      `searxng found nothing, and these engines failed: ${reasons.slice(0, 300)}`,
    );
  }
  return results.flatMap(({ title, url, content, publishedDate }) =>
    url ? { title: title ?? "", url, description: content ?? "", published: publishedDate ?? undefined } : [],
  );
}

export const searxng: SearchProvider = {
  name: "searxng",
  isSetUp: ({ config, secrets }) => Boolean(config.tools.web.search.searxng?.baseUrl ?? secrets.SEARXNG_BASE_URL),
  request(search, { config }) {
    if (search.date_after || search.date_before)
      throw new Refusal(400, "bad_arguments", "SearXNG cannot search between dates. Use freshness.");
    const settings = config.tools.web.search.searxng;
    const query = {
      q: search.query,
      format: "json",
      categories: search.categories ?? settings?.categories,
      language: search.language ?? settings?.language,
      time_range: search.freshness,
    };
    return { baseUrl: settings?.baseUrl ?? "${SEARXNG_BASE_URL}", path: "/search", query };
  },
  unused: () => ["country", "search_lang", "ui_lang"],
  results: answer.transform(resultsOf),
  advice: {
    403: "The instance must list json under search.formats in its settings.yml.",
    429: "The instance's limiter refuses programs. Turn off server.limiter in its settings.yml.",
  },
};
