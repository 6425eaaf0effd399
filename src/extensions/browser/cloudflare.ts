import puppeteer, { type BrowserWorker } from "@cloudflare/puppeteer";
import type { Host } from "../../actor/host.ts";
import { backoffMs, sleep, untilAborted, withTimeout } from "../../actor/time.ts";
import { Refusal } from "../../refusal.ts";
import { browserLimits } from "./limits.ts";

/** The free plan's 429 for a day's browser time. Waiting does not help. */
const DAY_IS_SPENT = /time limit exceeded/i;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 10_000;

/**
 * Starts a browser on Cloudflare, and gives the id of its session. An account may start only so many in a second
 * and have only so many at once, so a launch that is refused for either reason waits and is tried again.
 */
export async function launchInTurn(host: Host, binding: BrowserRun, signal: AbortSignal): Promise<string> {
  const deadlineMs = host.now() + browserLimits.browserLaunchMs;
  for (let attempt = 1; ; attempt++) {
    const outcome = await launch(host, binding);
    if (typeof outcome === "string") return outcome;
    const reason = (await outcome.text()).slice(0, 300);
    if (outcome.status !== 429 || DAY_IS_SPENT.test(reason))
      throw new Refusal(502, "no_browser", `Cloudflare started no browser. HTTP ${outcome.status}: ${reason}`);
    // All who wait are told the same time, and the jitter keeps them from coming back together.
    const askedMs = (Number(outcome.headers.get("retry-after")) || 0) * 1000;
    const pauseMs = askedMs + backoffMs(host, attempt, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    if (host.now() + pauseMs > deadlineMs) {
      const message = `Cloudflare has no browser free within ${browserLimits.browserLaunchMs / 1000} seconds: ${reason}`;
      throw new Refusal(429, "no_browser", message);
    }
    await untilAborted(signal, sleep(host, pauseMs));
  }
}

/** Gives the session's id, or the answer that refuses one. */
function launch(host: Host, binding: BrowserRun): Promise<string | Response> {
  return withTimeout(host, browserLimits.browserWaitMs, async (timedOut) => {
    // Puppeteer's error leaves out the headers, so a failed response is thrown before Puppeteer sees it.
    const fetch: BrowserWorker["fetch"] = async (url, init) => {
      const response = await binding.fetch(url, init);
      if (!response.ok) throw response;
      return response;
    };
    try {
      const { sessionId } = await puppeteer.acquire({ fetch }, { keep_alive: browserLimits.browserIdleMs });
      if (timedOut.aborted) await binding.closeSession(sessionId);
      return sessionId;
    } catch (error) {
      if (error instanceof Response) return error;
      throw error;
    }
  });
}
