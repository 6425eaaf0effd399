import { expect, test, vi } from "vitest";
import { launchInTurn } from "../../src/extensions/browser/cloudflare.ts";
import { browserLimits } from "../../src/extensions/browser/limits.ts";
import { gapsOf } from "./timed.ts";

const host = {
  now: () => Date.now(),
  random: () => 0.5,
  after(delayMs, work) {
    const timer = setTimeout(work, delayMs);
    return () => clearTimeout(timer);
  },
};

async function failureOf(binding) {
  vi.useFakeTimers({ now: 0 });
  const failure = launchInTurn(host, binding, new AbortController().signal).catch((error) => error.message);
  await vi.runAllTimersAsync().finally(() => vi.useRealTimers());
  return failure;
}

test("a launch waits as long as Cloudflare asks between tries, and gives up at its limit", async () => {
  const triesAtMs = [];
  const fetch = async () => {
    triesAtMs.push(Date.now());
    return new Response("Rate limit exceeded", { status: 429, headers: { "retry-after": "20" } });
  };
  expect(await failureOf({ fetch })).toMatch(/no browser free within 300 seconds: Rate limit exceeded/);
  expect(Math.min(...gapsOf(triesAtMs))).toBeGreaterThan(20_000);
  expect(triesAtMs.at(-1)).toBeGreaterThan(browserLimits.browserLaunchMs - 30_000);
  expect(triesAtMs.at(-1)).toBeLessThanOrEqual(browserLimits.browserLaunchMs);
});

test("a browser that starts after its launch was given up is closed", async () => {
  const late = (resolve) => setTimeout(resolve, browserLimits.browserWaitMs + 1, Response.json({ sessionId: "late" }));
  const closeSession = vi.fn();
  expect(await failureOf({ fetch: () => new Promise(late), closeSession })).toMatch(/No answer/);
  expect(closeSession).toHaveBeenCalledWith("late");
});
