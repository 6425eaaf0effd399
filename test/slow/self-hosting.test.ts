import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { keptKeys, runningService } from "../../src/cli/local/state.ts";
import { releasedWorker } from "../formats/release.ts";
import { tenantHelpers } from "../support/api.ts";
import * as support from "../support/index.ts";
import { spawnServe } from "../support/serve.ts";

const { delegate, gate, makeFolder, modelConfig, removeFolder, runCli, say, spawn, until } = support;

let childrenMayAnswer = Promise.resolve();
const model = await support.startModel((call) => {
  const [role, number] = call.who.split("_");
  if (role === "child") return say(childrenMayAnswer, `FOUND_${number}.`);
  return delegate(call, [spawn(`WHO_child_${number}`)], [`FOUND_${number}.`], `DONE_${number}.`);
});
const folder = makeFolder();
afterAll(async () => {
  await model.close();
  removeFolder(folder);
});

async function start(options) {
  const service = await spawnServe(options);
  onTestFinished(() => service.close());
  return service;
}

const TERMS = { allowPrivateUrls: true, quotas: { requestsPerMinute: 100_000 } };
const send = (tenant, number) => tenant.say(`s${number}`, `WHO_parent_${number}`);

async function expectAnsweredOnce(tenant, numbers) {
  await tenant.expectAtRest();
  for (const number of numbers) {
    const said = (await tenant.messages(`s${number}`)).map(({ text }) => text);
    expect(said).toEqual([`WHO_parent_${number}`, `DONE_${number}.`]);
    const heard = model.of(`parent_${number}`).map((call) => support.count(call.heard, `FOUND_${number}.`));
    expect(Math.max(...heard)).toBe(1);
  }
}

test("backups taken under load restore with every acknowledged message answered once", async () => {
  const covey = await start({ stateFolder: join(folder, "loaded") });
  const tenant = await covey.tenant(modelConfig(model), TERMS);
  const acknowledged = new Map();
  let next = 0;
  let isLoading = true;
  const load = async () => {
    while (isLoading) {
      const number = next++;
      await send(tenant, number);
      acknowledged.set(number, Date.now());
      await until(() => model.of(`child_${number}`).length > 0);
    }
  };
  const loading = Promise.all(Array.from({ length: 8 }, load));
  await until(() => acknowledged.size > 16);
  for (const name of ["one", "two"]) expect((await covey.cli(["backup", join(folder, name)])).code).toBe(0);
  isLoading = false;
  await loading;
  await expectAnsweredOnce(tenant, acknowledged.keys());
  await covey.close();

  for (const name of ["one", "two"]) {
    const stateFolder = join(folder, `from-${name}`);
    const { stdout } = await runCli(["restore", join(folder, name), "--state", stateFolder, "--json"]);
    const { takenAtMs } = JSON.parse(stdout);
    const callsBefore = model.calls.length;
    const restored = await start({ stateFolder });
    await until(() => model.calls.length > callsBefore);
    const owed = [...acknowledged].filter(([, atMs]) => atMs <= takenAtMs).map(([number]) => number);
    await expectAnsweredOnce(restored.as(tenant), owed);
    await restored.close();
  }
});

test("a stop does not wait for ever on a stream, and the next start ends the work", async () => {
  const stateFolder = join(folder, "stopped");
  const covey = await start({ stateFolder });
  const tenant = await covey.tenant(modelConfig(model), TERMS);
  const children = gate();
  childrenMayAnswer = children.opened;
  const cutOff = tenant.ask("WHO_parent_stop", "sstop").catch((error) => error);
  await until(() => model.of("child_stop").length > 0);
  expect(await covey.process.kill("SIGTERM")).toBe(0);
  expect(await cutOff).toBeInstanceOf(Error);
  children.open();
  await expectAnsweredOnce((await start({ stateFolder })).as(tenant), ["stop"]);
});

test("a state folder of the last release's covey dev opens under dev and under serve, with its work", async () => {
  const cwd = join(folder, "released");
  mkdirSync(cwd);
  writeFileSync(join(cwd, "covey.json5"), JSON.stringify(modelConfig(model)));
  const main = join(dirname(releasedWorker()), "cli/main.ts");
  const old = support.startCli(["dev", "--port", "0"], { cwd, main });
  onTestFinished(() => old.kill("SIGKILL"));
  const stateFolder = join(cwd, ".covey");
  const { url, key, adminKey } = await until(() => runningService(stateFolder));
  const children = gate();
  childrenMayAnswer = children.opened;
  await send(tenantHelpers(url, "default", key, adminKey), "old");
  await until(() => model.of("child_old").length > 0);
  await old.kill("SIGKILL");
  children.open();

  const dev = await support.spawnCovey({ folder: cwd });
  onTestFinished(() => dev.close());
  await until(() => model.of("child_old").length > 1);
  await expectAnsweredOnce(dev, ["old"]);
  await dev.signal("SIGTERM");

  const covey = await start({ stateFolder, env: { COVEY_MASTER_KEY: keptKeys(stateFolder).masterKey } });
  await covey.admin.put("/admin/tenants/default", TERMS);
  await send(covey.as(dev), "served");
  await expectAnsweredOnce(covey.as(dev), ["old", "served"]);
  expect(model.calls.at(-1).headers.authorization).toBe("Bearer mock-model-key");
});

const lacksMounts = spawnSync("unshare", ["-Urm", "true"]).status !== 0;
if (lacksMounts) console.warn("Skipping tests that need a mount namespace, from unshare -Urm.");

/** The mount is seen only by the service. */
const withMount = (...words) => ["unshare", "-Urm", "sh", "-c", `mount ${words.join(" ")} && exec "$@"`, "sh"];

describe.skipIf(lacksMounts)("on a machine of the test's making", () => {
  test("a public name that resolves to a private address is reached only where the operator allows it", async () => {
    const seen = [];
    const site = createServer((request, response) => {
      seen.push(request.url);
      response.setHeader("content-type", "text/plain").end("Inside.");
    });
    await new Promise((listening) => site.listen(0, "127.0.0.1", listening));
    onTestFinished(() => void site.close());
    writeFileSync(join(folder, "hosts"), "127.0.0.1 localhost inside.covey.test\n");
    const through = withMount("--bind", join(folder, "hosts"), "/etc/hosts");
    const covey = await start({ stateFolder: join(folder, "names"), through });

    const config = modelConfig({ url: model.url.replace(/\/\/[^:]+/, "//inside.covey.test") });
    const opening = { ...config, tools: { web: { fetch: { ssrfPolicy: { dangerouslyAllowPrivateNetwork: true } } } } };
    const fetchAs = async (tenant, path) => {
      const args = { url: `http://inside.covey.test:${site.address().port}${path}` };
      return (await tenant.fetch("/tools/invoke", { json: { tool: "web_fetch", args } })).text();
    };
    const [plain, allowed, opened] = await Promise.all([
      covey.tenant(opening, {}),
      covey.tenant(config),
      covey.tenant(opening),
    ]);
    expect(await fetchAs(opened, "/opened")).toContain("Inside.");
    expect(await fetchAs(plain, "/plain")).toContain("private address");
    expect(await fetchAs(allowed, "/allowed")).toContain("private address");
    expect(seen).toEqual(["/opened"]);

    expect(await allowed.ask("WHO_child_allowed")).toBe("FOUND_allowed.");
    await expect(plain.ask("WHO_child_plain")).rejects.toThrow("private address");
    expect(model.of("child_plain")).toEqual([]);
  });

  test("a full disk gives a clear error, loses nothing that was acknowledged, and needs no restart", async () => {
    const disk = join(folder, "disk");
    mkdirSync(disk);
    const through = withMount("-t tmpfs -o size=64m tmpfs", disk);
    const covey = await start({ stateFolder: join(disk, "state"), through });
    const tenant = await covey.tenant(modelConfig(model), TERMS);
    const children = gate();
    childrenMayAnswer = children.opened;
    const acknowledged = ["a", "b", "c"];
    for (const name of acknowledged) await send(tenant, name);
    await until(() => model.of("child_c").length > 0);

    const filler = `/proc/${covey.process.child.pid}/root${disk}/filler`;
    expect(() => appendFileSync(filler, Buffer.alloc(65 << 20))).toThrow("ENOSPC");
    // These meet the full disk before the service has noticed it.
    children.open();
    await Promise.allSettled(["d", "e", "f"].map((name) => send(tenant, name).then(() => acknowledged.push(name))));
    await until(async () => (await tenant.fetch("/health")).status === 507);
    await expect(send(tenant, "g")).rejects.toMatchObject({ status: 507, type: "disk_full" });
    expect(covey.process.stderr).toContain('"event":"disk.full"');

    rmSync(filler);
    await until(() => send(tenant, "h"));
    await expectAnsweredOnce(tenant, [...acknowledged, "h"]);
  });
});
