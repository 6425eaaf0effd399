import { sleep, untilAborted } from "../../actor/time.ts";
import { fillSecrets } from "../../config/secrets.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import { readUpTo } from "../../net/body.ts";
import { withDeadline } from "../../net/deadline.ts";
import { guardedFetch } from "../../net/fetch.ts";
import type { Session } from "../../objects/session/session.ts";
import { defineTool, textResult } from "../../objects/session/tools/tool.ts";
import { ignored } from "../../objects/session/tools/warnings.ts";
import { Refusal } from "../../refusal.ts";
import { markUntrusted } from "../../text/untrusted.ts";
import { brave } from "./brave.ts";
import { webLimits } from "./limits.ts";
import { type Search, type SearchProvider, type SearchResult, searchArguments } from "./provider.ts";
import { searxng } from "./searxng.ts";

/** All who wait for a busy provider are told the same time. This keeps them from coming back together. */
const JITTER_MS = 1000;

/** A provider that the config names counts even without its secret, so that the call can say what is missing. */
function chooseProvider(tenant: TenantSnapshot): SearchProvider | undefined {
  const { enabled, provider } = tenant.config.tools.web.search;
  return [brave, searxng].find((it) => enabled && (provider ? it.name === provider : it.isSetUp(tenant)));
}

export const webSearchTool = defineTool({
  name: "web_search",
  description: "Search the web. It gives titles, URLs and short descriptions; read a result with web_fetch.",
  brief: { description: "Search the web." },
  parameters: searchArguments,
  warnings(args, { tenant }) {
    const provider = chooseProvider(tenant);
    return provider ? ignored(args, provider.unused(args), `${provider.name} cannot use it in this search`) : [];
  },
  available: (session) => chooseProvider(session.tenant) !== undefined,
  repeatable: true,
  parallel: true,
  async execute(args, { session, signal }) {
    const provider = chooseProvider(session.tenant);
    if (!provider) throw new Refusal(409, "not_configured", "No search provider is set up.");
    const { maxResults, timeoutSeconds } = session.config.tools.web.search;
    const search = { ...args, count: args.count ?? maxResults };
    const untilMs = session.host.now() + timeoutSeconds * 1000;
    const results = await withDeadline(session.host, signal, timeoutSeconds * 1000, (it) =>
      askProvider(session, provider, search, untilMs, it),
    );
    const text = results.length ? markUntrusted(results.map(show).join("\n\n"), session.host.uuid()) : "No results.";
    return { ...textResult(text), details: { query: args.query, provider: provider.name, results } };
  },
});

/** Sub-agents search at the same moment, and a plan may allow one search a second. So each waits for its turn. */
async function askProvider(
  session: Session,
  provider: SearchProvider,
  search: Search,
  untilMs: number,
  signal: AbortSignal,
): Promise<SearchResult[]> {
  const { host } = session;
  for (;;) {
    const { response, body } = await request(session, provider, search, signal);
    const busyMs = response.ok ? undefined : provider.busyMs?.(response.headers, body);
    if (busyMs === undefined || host.now() + busyMs + JITTER_MS >= untilMs)
      return resultsIn(provider, response, body).slice(0, search.count);
    await untilAborted(signal, sleep(host, busyMs + host.random() * JITTER_MS));
  }
}

async function request(
  { tenant, host }: Session,
  provider: SearchProvider,
  search: Search,
  signal: AbortSignal,
): Promise<{ response: Response; body: string }> {
  const { baseUrl, path, query, headers } = provider.request(search, tenant, host.now());
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const url = `${fillSecrets(baseUrl, tenant).replace(/\/$/, "")}${path}?${new URLSearchParams(given)}`;
  const send = guardedFetch({ allowPrivate: tenant.allowPrivateUrls });
  const response = await send(url, { headers: { accept: "application/json", ...headers }, signal });
  return { response, body: new TextDecoder().decode((await readUpTo(response, webLimits.searchResponseBytes)).bytes) };
}

function resultsIn(provider: SearchProvider, response: Response, body: string): SearchResult[] {
  const failure = (problem: string): Refusal => new Refusal(502, "search_failed", `${provider.name} ${problem}`);
  if (!response.ok)
    throw failure(`answered HTTP ${response.status}. ${provider.advice[response.status] ?? body.slice(0, 300)}`);
  try {
    return provider.results.parse(JSON.parse(body));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw failure(`did not answer with search results in JSON of at most ${webLimits.searchResponseBytes} bytes.`);
  }
}

function show({ title, url, description, published }: SearchResult, index: number): string {
  return [`${index + 1}. ${title}`, url, published, description].filter(Boolean).join("\n");
}
