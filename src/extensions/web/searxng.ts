import { z } from "zod";
import { Refusal } from "../../refusal.ts";
import type { SearchProvider } from "./provider.ts";

const result = z.object({
  title: z.string().nullish(),
  url: z.string().nullish(),
  content: z.string().nullish(),
  publishedDate: z.string().nullish(),
});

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
  results: z
    .object({ results: z.array(result) })
    .transform(({ results }) =>
      results.flatMap(({ title, url, content, publishedDate }) =>
        url ? { title: title ?? "", url, description: content ?? "", published: publishedDate ?? undefined } : [],
      ),
    ),
  advice: { 403: "The instance must list json under search.formats in its settings.yml." },
};
