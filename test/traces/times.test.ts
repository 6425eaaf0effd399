import { expect } from "vitest";
import { timed } from "../limits/timed.ts";
import { MAIN } from "../simulation/world/client.ts";
import { MINUTE } from "../simulation/world/clock.ts";
import { partialAnswer } from "./spans.ts";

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

for (const [title, body, dropped] of [
  [
    "rejects a span is logged",
    partialAnswer({ rejectedSpans: 1, errorMessage: "too old" }),
    [{ spans: 1, error: "too old" }],
  ],
  ["only warns loses nothing", partialAnswer({ rejectedSpans: 0, errorMessage: "upgrade soon" }), []],
  ["cannot be read loses nothing", "OK", []],
]) {
  timed(`a 200 that ${title}, and the batch is sent once`, { diagnostics }, async ({ world, user }) => {
    let attempts = 0;
    world.servers.fetch = async () => {
      attempts++;
      return new Response(body, { headers: { "content-type": "application/x-protobuf" } });
    };
    await import("../../src/extensions/traces/otlp.ts");
    await user.say(MAIN, "hello");
    await world.rest();
    expect(world.logs.filter(({ event }) => event === "traces.dropped")).toMatchObject(dropped);
    expect(attempts).toBe(1);
  });
}
