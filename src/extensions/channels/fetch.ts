import type { Transport } from "../../api/adapter.ts";
import { readUpTo } from "../../net/body.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { ChatFailure } from "./failure.ts";
import { channelsLimits } from "./limits.ts";

/** The transport's `fetch` with a time limit, for which not reaching the service is a `ChatFailure`. */
export function serviceFetch(service: string, transport: Transport): typeof fetch {
  return async (url, init) => {
    try {
      const signal = AbortSignal.timeout(channelsLimits.chatRequestTimeoutMs);
      return await transport.fetch(url, { ...(init as RequestInit), signal });
    } catch (error) {
      const message = `${service} could not be reached: ${messageOf(error)}`;
      throw new ChatFailure(message, { permanent: error instanceof Refusal });
    }
  };
}

/** `serviceFetch` for an API's methods. It follows no redirect, which would turn a post into a GET that seems to work. */
export function apiFetch(service: string, transport: Transport): typeof fetch {
  return serviceFetch(service, {
    ...transport,
    async fetch(url, init) {
      const response = await transport.fetch(url, { ...(init as RequestInit), redirect: "manual" });
      const { bytes, isCut } = await readUpTo(response, channelsLimits.chatResponseBytes);
      if (isCut)
        throw new Refusal(502, "too_large", `its answer is larger than ${channelsLimits.chatResponseBytes} bytes`);
      if (response.status >= 300 && response.status < 400) {
        throw new Refusal(
          502,
          "redirected",
          `it redirects with ${response.status}. Put the new address in the config.`,
        );
      }
      return new Response(bytes.length ? bytes : null, response);
    },
  });
}
