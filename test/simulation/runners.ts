import { textOf } from "../../src/api/entries.ts";
import type { Client } from "./world/client.ts";
import { MINUTE, SECOND } from "./world/clock.ts";
import type { ModelCall } from "./world/provider.ts";
import type { Random } from "./world/random.ts";
import { Runner } from "./world/runner.ts";
import type { World } from "./world/world.ts";

const IN_BACKGROUND = /Still running, with the sessionId (\w+)/;

/** Gives the tenant a runner, which may come late, lose its network or die. Every tenant's has the same name. */
export function addRunner(world: World, client: Client): Runner {
  const { random, clock } = world;
  const waitMs = client.settings.runners.box.waitSeconds * SECOND;
  const runner = new Runner(world, client);
  const awayMs = () => random.spread(waitMs / 10, 3 * waitMs);
  const mishap = () =>
    random.chance(0.35) ? runner.restart(awayMs()) : runner.disconnect(awayMs(), random.chance(0.5));
  const mishapChance = random.pick([0, 0.2, 0.5]);
  runner.takesMs = () => {
    const takesMs = random.spread(random.pick([10, waitMs / 2]), 4 * waitMs);
    if (!random.chance(mishapChance)) return takesMs;
    clock.after(random.spread(1, 2 * takesMs), mishap);
    // Some outlast the mishap and the time to recover from it, so that only a stop ends them in time.
    return random.chance(0.3) ? 15 * MINUTE : takesMs;
  };
  if (random.chance(0.15)) runner.restart(awayMs());
  else void runner.start();
  if (random.chance(0.3)) clock.after(random.spread(200, 2 * waitMs), mishap);
  return runner;
}

/** What a model may give `exec` on a runner, beside the command. */
export function randomExecOptions(random: Random) {
  const timeoutSeconds = random.chance(0.2) ? random.spread(1, 60) : undefined;
  return { timeoutSeconds, ...random.pick([{}, {}, { background: true }, { yieldMs: random.spread(10, 5000) }]) };
}

/** The ids of the commands that the prompt shows to have gone to the background. */
export function backgroundIds({ request }: ModelCall): string[] {
  return request.messages.flatMap((it) => (it.name === "exec" && IN_BACKGROUND.exec(textOf(it))?.[1]) || []);
}

export function randomProcessCall(random: Random, sessionId: string) {
  const action = random.weighted({ poll: 5, kill: 2, log: 1, remove: 0.5 });
  return ["process", { action, sessionId, timeout: action === "poll" ? random.spread(1, 600 * SECOND) : undefined }];
}
