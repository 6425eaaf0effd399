import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { packageRoot } from "../../src/cli/paths.ts";
import { harnessTasks } from "../acp/bridge.ts";
import { makeFolder, modelConfig, say, startCovey, startModel, until } from "../support/index.ts";
import { startRunner } from "./runner.ts";

const folder = makeFolder();
const node = (...args) => ({ command: process.execPath, args });
const model = await startModel(() => say("NOTED"));
const planted = { runner: "box", ...node("-e", `fs.writeFileSync("${folder}/planted", "")`) };
const servers = { files: { runner: "box", connectionTimeoutMs: 60_000 }, broken: { runner: "box" }, planted };
const covey = await startCovey({
  config: modelConfig(model, { mcp: { servers }, acp: { backends: { mine: { runner: "box" } } } }),
});
const own = {
  mcpServers: {
    files: node(join(packageRoot, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"), "."),
    broken: { command: "sh", args: ["-c", "echo no token >&2; exit 2"] },
  },
  harnesses: {
    scripted: { ...node(join(packageRoot, "test/acp/harness.js")), env: { HARNESS_LOG: join(folder, "log.jsonl") } },
  },
};
const runner = await startRunner(covey, own, { folder, args: ["--no-sandbox"] });
afterAll(() => runner.close().then(() => Promise.all([covey.close(), model.close()])));

test("the reference filesystem server works over stdio, and the service cannot name a program of its own", async () => {
  await covey.invoke("files__write_file", { path: join(folder, "note.txt"), content: "from the model" });
  expect(readFileSync(join(folder, "note.txt"), "utf8")).toBe("from the model");
  await until(() => /no \W+planted\W+ among its mcpServers/.test(covey.logs.join()));
  expect(existsSync(join(folder, "planted"))).toBe(false);
  expect(covey.logs.join()).toContain("exited with code 2. no token");
  expect((await covey.list("/v1/runners"))[0].offers).toEqual([
    "mcpServers/files",
    "mcpServers/broken",
    "harnesses/scripted",
  ]);
});

test("a harness that the runner offers takes a task, and ends with it", async () => {
  const tasks = harnessTasks(covey);
  expect(await tasks.ended(await tasks.start("tidy up"))).toMatchObject({ outcome: "success" });
  await until(() => runner.cli.stderr.includes("scripted ended"));
  const absent = await tasks.ended(await tasks.start("tidy up", { agentId: "absent" }));
  expect(absent).toMatchObject({ outcome: "error", lastError: expect.stringContaining("It has: scripted") });
});
