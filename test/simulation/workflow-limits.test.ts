import "./world/wasm.ts";
import { expect, test } from "vitest";
import { concurrencyOf } from "../../src/extensions/workflows/bounds.ts";
import { CallWriter } from "../../src/extensions/workflows/calls.ts";
import { newInterpreter } from "../../src/extensions/workflows/script/load.ts";
import { updateFlow } from "../../src/extensions/workflows/state.ts";
import { MAIN } from "./world/client.ts";
import { HOUR } from "./world/clock.ts";
import { World } from "./world/world.ts";

// These limits take too long to reach from outside, so each test starts close to its limit.

test("a script that computes for a minute is ended, where the clock runs", async () => {
  let nowMs = 0;
  const interpreter = await newInterpreter(() => (nowMs += 1000));
  expect(() => interpreter.start({ script: "for (let n = 0; n < 1e6; n++);" }, 1, 0, () => {})).toThrow("scriptBusyMs");
});

test("a script that computes too much in all is ended, though it waits in between", async () => {
  const interpreter = await newInterpreter(() => 0);
  const script = `const text = "x".repeat(4e7); for (;;) { text.includes("x"); await sleep(0); }`;
  interpreter.start({ script }, 1, 0, () => {});
  const settleAll = () => {
    for (let call = 1; call < 250; call++) interpreter.settle(call, "{}", 0, () => {});
  };
  expect(settleAll).toThrow("scriptTotalSteps");
});

test("the number and the size of a script's calls are bounded, and so are its agents at once", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme", { subagents: { maxConcurrent: 5000 }, quotas: { maxConcurrent: 5000 } });
  const workflow = { order: { byKey: true, terms: {} }, program: { script: `await waitFor("never")` } };
  const { sessionKey } = await world.finish(
    client.startTask({ task: "work" }, { runtime: "workflow", extras: { workflow } }),
  );
  await world.pass(1000);
  const session = client.objectOf(sessionKey).actor;
  const call = () => new CallWriter(session).add({ type: "sleep", ms: 1 }, "{}", {});
  expect(concurrencyOf(session)).toBe(1000);
  updateFlow(session, { calls: 500_000 });
  expect(call).toThrow("(workflowCalls)");
  updateFlow(session, { calls: 1, chars: 500_000_000 });
  expect(call).toThrow("(workflowCallsChars)");
});

test("a session's collector children are bounded, however many groups it names", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme", { tools: { swarm: { maxConcurrent: 1, maxChildrenPerGroup: 200 } } });
  world.provider.script = () => ({ text: "Done.", takesMs: HOUR / 2 });
  const collect = (n) =>
    world.finish(client.invoke(MAIN, "sessions_spawn", { task: "x", collect: true, groupId: `g${n % 6}` }));
  for (let n = 0; n < 1000; n++) await collect(n);
  expect((await collect(0)).error).toContain("liveCollectors");
});

test("the time limit of a turn starts again when a script waits", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme", {});
  const script = `await tools.write({ path: "a.txt", content: "a" }); await waitFor("never")`;
  const workflow = { order: { byKey: true, terms: {} }, program: { script } };
  const { sessionKey } = await world.finish(
    client.startTask({ task: "work" }, { runtime: "workflow", extras: { workflow } }),
  );
  await world.pass(60_000);
  const { phase, clock } = client.objectOf(sessionKey).actor.run;
  expect([phase.on, clock.workedMs > 0, clock.turnMs]).toEqual(["event", true, 0]);
});

test("calls that are refused for their size soon use up a script's steps", async () => {
  const interpreter = await newInterpreter(() => 0);
  const script = `const text = "x".repeat(3e6); for (let n = 0; n < 40; n++) agents.run(text).catch(() => {});`;
  expect(() => interpreter.start({ script }, 1, 0, () => {})).toThrow("(scriptSteps)");
});
