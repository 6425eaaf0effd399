import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { keepSecrets } from "../../src/cli/local/state.ts";
import * as support from "../support/index.ts";

const { delegate, makeFolder, modelConfig, removeFolder, runCli, say, spawn, startCli, until, use } = support;

const model = await support.startModel((call) => {
  if (call.who === "stuck") return support.hang();
  if (call.who === "parent") return delegate(call, [spawn("WHO_child")], ["Status:"], "All done.");
  return call.used.length ? say(call.results[0]) : use(["exec", { command: `echo ${call.who}` }]);
});
const config = modelConfig(model, { approvals: { tools: ["exec"] } });
const covey = await support.startCovey({ config });
const cwd = makeFolder();
writeFileSync(join(cwd, "covey.json5"), JSON.stringify(config));
afterAll(async () => {
  await Promise.all([covey.close(), model.close()]);
  removeFolder(cwd);
});

test.each([[["chat"]], [["run", "-"]]])("%j shows its own tree's request for approval, and no other", async (words) => {
  await covey.say(`other-${words[0]}`, "WHO_stranger");
  const cli = startCli([...words, "--url", covey.url, "--key", covey.key], { cwd });
  cli.child.stdin.end("WHO_parent\n");
  const [, id] = await until(() => /\/approve (\w+)/.exec(cli.stderr));
  await covey.say("main", `/approve ${id}`);

  expect([await cli.exited, cli.stdout]).toEqual([0, "All done.\n"]);
  expect(cli.stderr).toContain('"command": "echo child"');
  expect(cli.stderr).not.toContain("stranger");
});

test("run on its own runtime denies a call when it has nobody to ask", async () => {
  const { stdout, stderr } = await runCli(["run", "WHO_alone"], { cwd });

  expect(stderr).toContain("no terminal to ask at");
  expect(stdout).toContain("denied this call");
});

test("run on its own runtime has the secrets that a migration has kept", async () => {
  const folder = makeFolder();
  onTestFinished(() => removeFolder(folder));
  const migrated = structuredClone(config);
  migrated.models.providers.mock.apiKey = "${MIGRATED_KEY}";
  writeFileSync(join(folder, "covey.json5"), JSON.stringify(migrated));
  keepSecrets(join(folder, ".covey"), { MIGRATED_KEY: config.models.providers.mock.apiKey });
  const { code, stderr } = await runCli(["run", "WHO_migrated"], { cwd: folder });

  expect(code, stderr).toBe(0);
  expect(model.of("migrated")).not.toEqual([]);
});

test("Ctrl-C ends run on its own runtime, with no error", async () => {
  const cli = startCli(["run", "WHO_stuck"], { cwd });
  const call = await until(() => model.of("stuck")[0]);

  expect(await cli.kill("SIGINT"), cli.stderr).toBe(130);
  await until(() => call.aborted);
});
