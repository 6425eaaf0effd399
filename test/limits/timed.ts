import { test } from "vitest";
import "../../src/extensions/channels/webhook/index.ts";
import { MAIN } from "../simulation/world/client.ts";
import { World } from "../simulation/world/world.ts";

// The production objects under the simulator's clock, on which days take no time. No fault is injected.

export const isChild = (call) => call.sessionKey.includes(":subagent:");
export const gapsOf = (times) => times.slice(1).map((time, index) => time - times[index]);

export function timed(title, settings, run) {
  test(title, async () => {
    using world = new World(1);
    const client = await world.addTenant("acme", settings);
    const user = new Proxy(client, {
      get:
        (_, name) =>
        (...args) =>
          world.finish(client[name](...args)),
    });
    const spawn = (args = {}) => user.invoke(MAIN, "sessions_spawn", { task: "dig", ...args });
    const play = (script) => {
      world.provider.script = (call) => ({ takesMs: 1, ...script(call) });
    };
    const startsOf = (which = (_) => true) => world.provider.calls.filter(which).map((call) => call.startedAtMs);
    play(() => ({ text: "OK" }));
    await run({ world, client, user, spawn, play, startsOf, now: () => world.clock.nowMs });
  });
}
