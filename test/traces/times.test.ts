import { expect } from "vitest";
import { timed } from "../limits/timed.ts";
import { MAIN } from "../simulation/world/client.ts";
import { MINUTE } from "../simulation/world/clock.ts";

const diagnostics = { otel: { enabled: true, endpoint: "https://collector.example.com" } };

timed("spans are given up ten minutes after they ended", { diagnostics }, async ({ world, user, now }) => {
  const attempts = [];
  world.servers.fetch = async () => {
    attempts.push(now());
    return new Response(null, { status: 503, headers: { "retry-after": "60" } });
  };
  // The simulator's clock does not wait for a module to load.
  await import("../../src/extensions/traces/otlp.ts");
  await user.say(MAIN, "hello");
  await world.rest();
  expect(Math.round((attempts.at(-1) - attempts[0]) / MINUTE)).toBe(10);
  expect(world.logs.filter(({ event }) => event === "traces.dropped")).toMatchObject([{ spans: 2, error: "HTTP 503" }]);
});
