import { expect, test } from "vitest";
import { textOf } from "../../src/api/entries.ts";
import { MAIN } from "./world/client.ts";
import { MINUTE } from "./world/clock.ts";
import { Runner } from "./world/runner.ts";
import { World } from "./world/world.ts";

const SETTINGS = { tools: { exec: { runner: "box" } } };

const resultsIn = (messages) => messages.filter(({ role }) => role === "tool").map(textOf);

test("a command of hours wakes its session only at its end, and survives a long outage of the service", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme", SETTINGS);
  const runner = new Runner(world, client);
  runner.takesMs = () => 300 * MINUTE;
  world.provider.script = ({ request }) =>
    resultsIn(request.messages).length > 0
      ? { text: "Done." }
      : { tools: [["exec", { command: "make", timeoutSeconds: 0 }]] };
  await world.finish(runner.start().then(() => client.say(MAIN, "Go.")));
  await world.pass(MINUTE);
  expect(client.objectOf(MAIN).wake().actor.timers.list()).toEqual([]);
  for (const object of world.network.objects.values()) object.crash(60 * MINUTE);
  await world.calm();
  expect(resultsIn(await world.finish(client.transcript(MAIN)))).toEqual(["began make\nran make\n"]);
});
