import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packageRoot } from "../../../src/cli/paths.ts";
import { releasedWorker } from "../../formats/release.ts";
import {
  count,
  delegate,
  hang,
  makeFolder,
  modelConfig,
  removeFolder,
  say,
  spawn,
  startCovey,
  startModel,
  until,
  use,
} from "../../support/index.ts";
import { startReceiver } from "../../support/receiver.ts";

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

/** A Worker in the middle of a deploy: `isOld` says, by its name, which objects still run the last release. */
function mixedWorker(worker: "old" | "now", isOld: string): string {
  const folder = makeFolder();
  onTestFinished(() => removeFolder(folder));
  const classes = ["Session", "LaneCoordinator", "Tenant", "Registry", "Workspace", "DiscordGateway"].map(
    (kind) => `export class ${kind} extends now.${kind} {
      constructor(ctx, env) {
        if (/${isOld}/.test(ctx.id.name)) return new old.${kind}(ctx, env);
        super(ctx, env);
      }
    }`,
  );
  const source = `import * as old from ${JSON.stringify(releasedWorker())};
    import * as now from ${JSON.stringify(join(packageRoot, "src/worker.ts"))};
    ${classes.join("\n")}
    export default ${worker}.default;`;
  writeFileSync(join(folder, "mixed.js"), source);
  return join(folder, "mixed.js");
}

test.each([
  ["old children", "now", ":subagent:"],
  ["an old parent and grandchildren", "now", ":main$|:subagent:.*:subagent:"],
  ["an old lane and tenant", "now", "^(?!.*agent:main)"],
  ["an old Worker, lane and tenant", "old", "^(?!.*agent:main)"],
  ["an old Worker and sessions", "old", "agent:main"],
])("during a deploy, with %s, a tree is answered, listed and archived", async (_, worker, isOld) => {
  const model = await startModel((call) => {
    if (call.who === "parent") return delegate(call, [spawn("WHO_middle"), spawn("WHO_a")], ["R_middle", "R_a"]);
    if (call.who === "middle") return delegate(call, [spawn("WHO_b"), spawn("WHO_c")], ["R_b", "R_c"], "R_middle");
    return say(`R_${call.who}`);
  });
  const subagents = { maxConcurrent: 2, maxSpawnDepth: 2, archiveAfterMinutes: 0.01 };
  const config = modelConfig(model, { agents: { defaults: { subagents } } });
  const covey = await startCovey({ config, entry: mixedWorker(worker, isOld) });
  onTestFinished(() => Promise.all([covey.close(), model.close()]));

  const headers = { "idempotency-key": "once" };
  expect((await covey.fetch("/v1/sessions/main/messages", { json: { text: "WHO_parent" }, headers })).status).toBe(202);
  await until(async () => (await covey.messages("main")).at(-1).text === "DONE");
  const archived = async () => (await covey.list("/v1/sessions?archived=true")).filter((it) => it.archivedAt);
  await until(async () => (await archived()).length === 4);
  await covey.expectAtRest();

  const tasks = await covey.list("/v1/tasks");
  expect(tasks.map(({ outcome, delivery }) => `${outcome} ${delivery}`)).toEqual(Array(4).fill("success answered"));
  for (const { sessionId, sessionKey } of tasks)
    expect((await covey.get(`/v1/sessions/${sessionId}`)).key).toBe(sessionKey);
  expect(["R_middle", "R_a"].map((result) => count(model.of("parent").at(-1).heard, result))).toEqual([1, 1]);
});

test("keys that the last release ignored take effect once the config is stored again", async () => {
  const [model, collector] = [await startModel(() => say("fine")), await startReceiver()];
  const diagnostics = { otel: { enabled: true, endpoint: collector.url } };
  const config = modelConfig(model, { diagnostics, monthlyBudget: { tokens: 2000 } });
  const covey = await startCovey({ config, entry: releasedWorker() });
  onTestFinished(() => Promise.all([covey.close(), model.close(), collector.close()]));
  await covey.restart({ entry: undefined });
  await covey.say("main", "hello");
  const { findings } = await covey.expectAtRest();
  expect(findings.map(({ problem }) => problem.split(" ")[0])).toEqual(["monthlyBudget", "diagnostics.otel"]);
  expect(collector.at("/v1/traces")).toEqual([]);

  expect(await covey.configure(config)).toMatchObject({ version: 2 });
  expect(await covey.configure(config)).toMatchObject({ version: 2 });
  await covey.restart({ entry: undefined });
  await covey.say("main", "hello");
  expect((await covey.expectAtRest()).findings).toEqual([]);
  expect(collector.at("/v1/traces")).toHaveLength(1);
});
