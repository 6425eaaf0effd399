import { z } from "zod";
import { fillSecrets } from "../../config/secrets.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import type { Search, SearchProvider } from "./provider.ts";

const result = z.object({
  title: z.string(),
  url: z.string(),
  description: z.string().nullish(),
  page_age: z.string().nullish(),
});

function configuredKey({ config }: TenantSnapshot): string | undefined {
  return config.tools.web.search.brave?.apiKey ?? config.tools.web.search.apiKey;
}

/** Brave takes a period's first letter, or a range with both of its ends. */
function freshnessOf({ freshness, date_after, date_before }: Search, nowMs: number): string | undefined {
  if (!date_after && !date_before) return freshness && `p${freshness[0]}`;
  return `${date_after ?? "1970-01-01"}to${date_before ?? new Date(nowMs).toISOString().slice(0, 10)}`;
}

export const brave: SearchProvider = {
  name: "brave",
  isSetUp: (tenant) => Boolean(configuredKey(tenant) ?? tenant.secrets.BRAVE_API_KEY),
  request: (search, tenant, nowMs) => ({
    baseUrl: tenant.config.tools.web.search.brave?.baseUrl ?? "https://api.search.brave.com",
    path: "/res/v1/web/search",
    query: {
      q: search.query,
      count: String(search.count),
      country: search.country?.toUpperCase(),
      search_lang: search.search_lang ?? search.language,
      ui_lang: search.ui_lang,
      freshness: freshnessOf(search, nowMs),
      text_decorations: "false",
    },
    headers: { "x-subscription-token": fillSecrets(configuredKey(tenant) ?? "${BRAVE_API_KEY}", tenant) },
  }),
  unused: ({ search_lang, date_after, date_before }) => [
    "categories",
    ...(search_lang ? ["language"] : []),
    ...(date_after || date_before ? ["freshness"] : []),
  ],
  // An answer without results has no `web`.
  results: z.object({ web: z.object({ results: z.array(result) }).nullish() }).transform(({ web }) =>
    (web?.results ?? []).map(({ title, url, description, page_age }) => ({
      title,
      url,
      description: description ?? "",
      published: page_age ?? undefined,
    })),
  ),
  // The header has the seconds until the rate resets, and then those until the month's quota does.
  busyMs: (headers, body) =>
    body.includes('"RATE_LIMITED"')
      ? 1000 * Number(headers.get("x-ratelimit-reset")?.match(/\d+/)?.[0] ?? 1)
      : undefined,
  advice: { 429: "The plan's rate or quota is used up." },
};
