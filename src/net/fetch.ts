import { limits } from "../limits/index.ts";
import { Refusal } from "../refusal.ts";
import { type UrlPolicy, whyBlocked } from "./guard.ts";
import { fetchFor } from "./private-network.ts";
import { withUserAgent } from "./user-agent.ts";

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** A credential can be in a header of any name, so only these follow a redirect to another origin. */
const HARMLESS_HEADERS = new Set(["accept", "accept-language", "content-type", "user-agent"]);

/**
 * The `fetch` for every URL that a tenant or a model chose. It throws a `Refusal` of the type `blocked_url`
 * for an address that the guard refuses, whether it is the first one or the target of a redirect.
 * A request that names no `User-Agent` gets Covey's.
 */
export function guardedFetch(policy: UrlPolicy, send: typeof fetch = fetchFor(policy)): typeof fetch {
  return async (input, options) => {
    let url = input instanceof Request ? input.url : input.toString();
    let init = input instanceof Request ? await initOf(input, options) : ((options ?? {}) as RequestInit);
    init = { ...init, headers: withUserAgent(init.headers) };
    for (let redirects = 0; ; redirects++) {
      const reason = whyBlocked(url, policy);
      if (reason) throw blocked(redirects ? `A redirect was refused. ${reason}` : reason);
      const response = await send(url, { ...init, redirect: "manual" });
      const location = REDIRECTS.has(response.status) && response.headers.get("location");
      if (!location || init.redirect === "manual") return response;
      await response.body?.cancel();
      if (init.redirect === "error") throw blocked("The server answered with a redirect, where none is allowed.");
      if (redirects === limits.redirects) throw blocked(`The address redirects more than ${limits.redirects} times.`);
      const target = URL.parse(location, url);
      if (!target) throw blocked("The server redirects to an address that is not a valid URL.");
      init = redirected(init, response.status, target.origin === new URL(url).origin);
      url = target.href;
    }
  };
}

function blocked(reason: string): Refusal {
  return new Refusal(403, "blocked_url", reason);
}

/** The body is read into memory, because a redirect may need it a second time. */
async function initOf(input: Request, options: RequestInit | undefined): Promise<RequestInit> {
  const request = new Request(input, options);
  const { method, headers, signal, redirect } = request;
  return { method, headers, signal, redirect, body: request.body && (await request.arrayBuffer()) };
}

function redirected(init: RequestInit, status: number, sameOrigin: boolean): RequestInit {
  const headers = new Headers(
    [...new Headers(init.headers)].filter(([name]) => sameOrigin || HARMLESS_HEADERS.has(name)),
  );
  const method = init.method?.toUpperCase() ?? "GET";
  const becomesGet = status === 303 ? method !== "HEAD" : status < 303 && method === "POST";
  if (!becomesGet) return { ...init, headers };
  headers.delete("content-type");
  headers.delete("content-length");
  return { ...init, headers, method: "GET", body: null };
}
