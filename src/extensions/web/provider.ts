import { z } from "zod";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import { webLimits } from "./limits.ts";

export const searchArguments = z.object({
  query: z.string().max(webLimits.searchQueryChars),
  count: z.int().min(1).max(10).optional().describe("How many results."),
  country: z.string().optional().describe("A two-letter country code, such as DE. Brave only."),
  language: z.string().optional().describe("The language of results, such as en."),
  search_lang: z.string().optional().describe("Brave's own code for the language, such as zh-hans."),
  ui_lang: z.string().optional().describe("A locale, such as en-US. Brave only."),
  freshness: z.enum(["day", "week", "month", "year"]).optional().describe("Only results from the last such period."),
  date_after: z.iso.date().optional().describe("YYYY-MM-DD. Brave only."),
  date_before: z.iso.date().optional().describe("YYYY-MM-DD. Brave only."),
  categories: z.string().optional().describe("Such as general,news. SearXNG only."),
});
export type Search = z.infer<typeof searchArguments> & { count: number };

export interface SearchResult {
  title: string;
  url: string;
  description: string;
  published?: string | undefined;
}

export interface SearchProvider {
  name: string;
  isSetUp(tenant: TenantSnapshot): boolean;
  request(
    search: Search,
    tenant: TenantSnapshot,
    nowMs: number,
  ): { baseUrl: string; path: string; query: Record<string, string | undefined>; headers?: Record<string, string> };
  /** The parameters that it has no use for in this search. */
  unused(search: Omit<Search, "count">): string[];
  /** Reads the provider's JSON. */
  results: z.ZodType<SearchResult[]>;
  /** How long to wait after a failure, if it says only that too many asked at once. */
  busyMs?(headers: Headers, body: string): number | undefined;
  /** What to do about a status, where the provider's own answer would not say. */
  advice: Record<number, string>;
}
