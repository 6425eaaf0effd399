import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Miniflare } from "miniflare";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { buildCompute } from "../../scripts/build/compute.ts";
import { COMPATIBILITY } from "../../src/cli/local/workerd.ts";
import { makeFolder, removeFolder } from "../support/folders.ts";
import { startCovey } from "../support/index.ts";
import { startSite } from "../tools/site.ts";

const folder = makeFolder();
await buildCompute(folder);
afterAll(() => removeFolder(folder));

test("Wrangler accepts the Worker covey-compute", () => {
  const args = ["node_modules/wrangler/bin/wrangler.js", "deploy", "--dry-run", "-c", join(folder, "wrangler.toml")];
  const env = { ...process.env, WRANGLER_LOG: "log" };
  expect(execFileSync(process.execPath, args, { encoding: "utf8", env })).toContain("env.LOADER");
});

test("scripts and pages are done in Dynamic Workers", async () => {
  const modules = { "worker.js": { type: "esm", contents: readFileSync(join(folder, "worker.js"), "utf8") } };
  const manifest = { mainModule: "worker.js", modules };
  const config = { name: "compute", ...COMPATIBILITY, manifest, env: { LOADER: { type: "worker-loader" } } };
  const loader = new Miniflare({ host: "127.0.0.1", port: 0, cf: false, workers: [{ config }] });
  onTestFinished(() => loader.dispose());
  const site = await startSite({ "/page": "<h1>Title</h1>" });
  const covey = await startCovey({
    config: { gateway: { tools: { allow: ["exec"] } }, tools: { web: { fetch: { ssrfPolicy: site.ssrfPolicy } } } },
    env: { COVEY_COMPUTE_URL: (await loader.ready).href },
  });
  onTestFinished(() => Promise.all([covey.close(), site.close()]));

  // Among the sessions, this many lines would be refused.
  const command = "seq 300000 > numbers; sleep 0.1; awk 'END { print NR, \"é\" }' numbers";
  expect(await covey.invoke("exec", { command })).toMatchObject({ stdout: "300000 é\n", exitCode: 0 });
  expect((await covey.invoke("web_fetch", { url: `${site.url}/page` })).text).toContain("# Title");
});
