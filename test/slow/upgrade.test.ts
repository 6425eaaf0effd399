import { expect, onTestFinished, test } from "vitest";
import { releasedWorker } from "../formats/release.ts";
import {
  count,
  delegate,
  hang,
  modelConfig,
  say,
  spawn,
  startCovey,
  startModel,
  until,
  use,
} from "../support/index.ts";

test("work that the last release left in flight goes on", async () => {
  let isUpgraded = false;
  const schema = { type: "object", required: ["n"] };
  const model = await startModel((call) => {
    if (call.who === "parent") {
      const spawns = [
        spawn("WHO_done"),
        spawn("WHO_middle", { budget: { tokens: 900_000 } }),
        spawn("WHO_asking"),
        spawn("WHO_typed", { outputSchema: schema }),
        spawn("WHO_queued"),
      ];
      return delegate(call, spawns, ["R_done", "R_middle", "R_asking", '{"n":1}', "R_queued"]);
    }
    if (call.who === "done") return say("R_done");
    if (call.who === "middle") return delegate(call, [spawn("WHO_leaf")], ["R_leaf"], "R_middle");
    if (call.who === "asking")
      return call.used.length > 0 ? say("R_asking") : use(["write", { path: "a.txt", content: "A" }]);
    if (!isUpgraded) return hang();
    return say(call.who === "typed" ? '{"n": 1}' : `R_${call.who}`);
  });
  const subagents = { maxConcurrent: 2, maxSpawnDepth: 2 };
  const config = modelConfig(model, { agents: { defaults: { subagents } }, approvals: { tools: ["write"] } });
  const covey = await startCovey({ config, entry: releasedWorker() });
  onTestFinished(() => Promise.all([covey.close(), model.close()]));

  await covey.say("main", "WHO_parent");
  const states = async () => (await covey.list("/v1/tasks")).map((task) => task.waitingOn ?? task.state).sort();
  await until(async () => (await states()).join() === "approval,children,ended,lane,running,running");
  const [approval] = await covey.list("/v1/approvals");

  isUpgraded = true;
  await covey.restart({ entry: undefined });
  await covey.say("main", `/approve ${approval.id}`);
  await until(async () => (await covey.messages("main")).at(-1).text === "DONE");
  await covey.expectAtRest();

  const { heard } = model.of("parent").at(-1);
  expect(["R_done", "R_middle", "R_asking", '{"n":1}', "R_queued"].map((result) => count(heard, result))).toEqual([
    1, 1, 1, 1, 1,
  ]);
  expect((await covey.list("/v1/tasks")).map(({ outcome, delivery }) => `${outcome} ${delivery}`)).toEqual(
    Array(6).fill("success answered"),
  );
});
