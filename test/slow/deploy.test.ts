import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { startCloudflare } from "../cli/cloudflare.ts";
import { httpHelpers, makeFolder, removeFolder, runCli, until } from "../support/index.ts";

/** Cloudflare's limit on a Worker, uncompressed. */
const MOST_KIB = 63.9 * 1024;

async function setUp() {
  const cloudflare = await startCloudflare();
  onTestFinished(cloudflare.close);
  return { cloudflare, deploy: (...args) => runCli(["deploy", ...args], { env: cloudflare.env }) };
}

test("a dry run builds a Worker within Cloudflare's size limit, and sends nothing", async () => {
  const { cloudflare, deploy } = await setUp();
  const { code, stdout } = await deploy("--dry-run");
  expect([code, cloudflare.requests]).toEqual([0, []]);
  expect(Number(stdout.match(/Total Upload: ([\d.]+) KiB/)[1])).toBeLessThan(MOST_KIB);
  for (const binding of ["env.SESSION", "env.AI", "env.BROWSER"]) expect(stdout).toContain(binding);
});

// V8 keeps the source, and with one wider character takes two bytes for each: 8 MB more of an isolate's 128.
// The bundler escapes those in strings, but not those in regular expressions.
test("the Worker's source fits in one byte for each character", () => {
  const folder = makeFolder();
  onTestFinished(() => removeFolder(folder));
  const args = ["node_modules/wrangler/bin/wrangler.js", "deploy", "--dry-run", "--env=production", "--outdir", folder];
  execFileSync(process.execPath, args);
  const source = readFileSync(join(folder, "worker.js"), "utf8");
  const wide = [...source.matchAll(/[\u0100-\uffff]/g)];
  expect(wide.map(({ index }) => source.slice(index - 40, index + 10))).toEqual([]);
});

test("the first deploy makes both keys and shows them; the next keeps them, whatever the environment says", async () => {
  const { cloudflare, deploy } = await setUp();
  const first = await deploy();
  const keys = { ...cloudflare.secrets };
  expect(first).toMatchObject({ code: 0 });
  expect(Object.keys(keys)).toEqual(["COVEY_ADMIN_KEY", "COVEY_MASTER_KEY"]);
  for (const [name, value] of Object.entries(keys)) expect(first.stdout).toContain(`${name}=${value}`);

  Object.assign(cloudflare.env, { COVEY_MASTER_KEY: "another-master-key", COVEY_PROVIDERS: "{}" });
  expect(await deploy()).toMatchObject({ code: 0 });
  expect(cloudflare.secrets).toEqual({ ...keys, COVEY_PROVIDERS: "{}" });
  expect(cloudflare.uploads).toHaveLength(2);
});

test.each([
  ["covey", []],
  ["other", ["--name", "other"]],
])("the secrets go to the Worker %s, which logs only its own lines", async (name, args) => {
  const { cloudflare, deploy } = await setUp();
  expect(await deploy(...args)).toMatchObject({ code: 0, stderr: "" });
  const workers = cloudflare.requests.flatMap((route) => /\/scripts\/([^/]+)/.exec(route)?.[1] ?? []);
  expect([...new Set(workers)]).toEqual([name]);
  expect(cloudflare.secrets).toHaveProperty("COVEY_MASTER_KEY");
  const { observability } = JSON.parse(/\{"main_module.*/.exec(cloudflare.uploads[0])[0]);
  expect(observability).toMatchObject({ logs: { enabled: true, invocation_logs: false }, traces: { enabled: false } });
});

test("a variable that Cloudflare would refuse stops the deploy before it starts", async () => {
  const { cloudflare, deploy } = await setUp();
  cloudflare.env.COVEY_PROVIDERS = "{}".padEnd(limits.variableBytes + 1);
  expect(await deploy()).toMatchObject({ code: 1, stderr: expect.stringContaining("COVEY_PROVIDERS has 5001 bytes") });
  expect(cloudflare.requests).toEqual([]);
});

test("a deploy that cannot list the Worker's secrets sets none", async () => {
  const { cloudflare, deploy } = await setUp();
  Object.assign(cloudflare, { failListing: true, secrets: { COVEY_MASTER_KEY: "the-first" } });
  expect(await deploy()).toMatchObject({ code: 1, stderr: expect.stringContaining("wrangler secret list") });
  expect(cloudflare.secrets).toEqual({ COVEY_MASTER_KEY: "the-first" });
});

test("wrangler dev serves a delegation and a workflow with no Cloudflare account", async () => {
  const folder = makeFolder();
  const adminKey = "admin-key-for-tests-0123456789abcdef";
  const variables = [`COVEY_ADMIN_KEY:${adminKey}`, "COVEY_MASTER_KEY:master-key-for-tests-0123456789abcdef"];
  const args = ["dev", "--port", "0", "--inspector-port", "0", "--persist-to", folder, "--var", ...variables];
  const env = { ...process.env, WRANGLER_LOG: "log", WRANGLER_HIDE_BANNER: "true" };
  const wrangler = spawn(process.execPath, ["node_modules/wrangler/bin/wrangler.js", ...args], { env, detached: true });
  onTestFinished(async () => {
    process.kill(-wrangler.pid, "SIGKILL");
    await once(wrangler, "close");
    removeFolder(folder);
  });
  let output = "";
  wrangler.stdout.on("data", (text) => {
    output += text;
  });
  const url = await until(() => output.match(/Ready on .*?(http:\/\/[\w.]+:\d+)/)?.[1], 200_000);

  const { key } = await httpHelpers(url, adminKey).post("/admin/tenants", { id: "first" });
  const tenant = httpHelpers(url, key);
  const messages = [{ role: "user", content: "Name a river and a mountain." }];
  const { choices } = await tenant.post("/v1/chat/completions", { model: "covey", messages });
  expect(choices[0].message.content).toMatch(/scripted/i);
  await until(async () => (await tenant.list("/v1/tasks")).length === 2);
  const { runId } = await tenant.post("/v1/workflows", { script: "return 6 * 7" });
  await until(async () => (await tenant.get(`/v1/tasks/${runId}`)).value === 42);
  expect(await (await fetch(`${url}/console/main.js`)).text()).toContain("Covey console");
});
