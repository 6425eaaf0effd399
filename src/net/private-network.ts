import { messageOf, Refusal } from "../refusal.ts";
import type { UrlPolicy } from "./guard.ts";

/** Bound under `covey serve`, where the global `fetch` reaches only public addresses, whatever a name resolves to. */
interface PrivateNetwork {
  fetch: typeof fetch;
}

/** How workerd says that a name has no address that it may reach. */
const NOT_ALLOWED = /connecting to (\S+) is not allowed/;

/** A Worker's bindings are the same for all of its isolate. */
let bound: PrivateNetwork | undefined;

export function setPrivateNetwork(binding: PrivateNetwork | undefined): void {
  bound = binding;
}

/** The `fetch` that reaches what the policy allows. It checks no URL: that is the guard's work. */
export function fetchFor({ allowPrivate }: UrlPolicy): typeof fetch {
  return async (url, init) => {
    try {
      return await (allowPrivate && bound ? bound.fetch(url, init) : fetch(url, init));
    } catch (error) {
      const host = NOT_ALLOWED.exec(messageOf(error))?.[1];
      if (!host) throw error;
      throw new Refusal(403, "blocked_url", `${host} resolves to a private address, which may not be reached.`);
    }
  };
}
