import { expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { retryDelayMs } from "../../src/net/callback.ts";

const answer = (status, seconds) => new Response(null, { status, headers: seconds ? { "retry-after": seconds } : {} });

test.for([
  ["backs off if no answer came", 3, undefined, 4000],
  ["waits as long as the receiver asks", 1, answer(429, "90"), 90_000],
  ["waits two hours at most", 1, answer(503, "86400"), 7_200_000],
  ["backs off if the receiver's wish is not a number", 1, answer(503, "soon"), 1000],
  ["is given up after a 410", 1, answer(410), undefined],
  ["is given up after its last attempt", limits.callbackAttempts, answer(500), undefined],
])("a callback %s", ([, number, response, expected]) => {
  expect(retryDelayMs({ random: () => 1 }, { number }, response)).toBe(expected);
});
