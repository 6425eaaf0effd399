import { afterAll, expect, onTestFinished, test } from "vitest";
import { webLimits } from "../../src/extensions/web/limits.ts";
import { limits } from "../../src/limits/index.ts";
import { modelConfig, say, startCovey, startModel, until, use } from "../support/index.ts";
import { callTool, startSite } from "../tools/site.ts";

const model = await startModel(() => say("OK"));
const site = await startSite({ "/nested": `${"<ul><li>word".repeat(160_000)}END` });
const config = modelConfig(model, {
  gateway: { tools: { allow: ["exec", "apply_patch", "edit"] } },
  tools: { web: { fetch: { ssrfPolicy: site.ssrfPolicy, maxChars: 2_000_000 } } },
});
const covey = await startCovey({ config });
afterAll(() => Promise.all([covey.close(), model.close(), site.close()]));

const FILES = "/v1/agents/main/files";
const put = (path, body, tenant = covey) => tenant.fetch(`${FILES}/${path}`, { method: "PUT", body });
const content = async (path) => (await covey.fetch(`${FILES}/${path}`)).text();
const exec = (command, more = {}, tenant = covey) =>
  callTool(tenant, "exec", { command, ...more }).then((it) => it.text);

const ENDLESS = "awk 'BEGIN { while (1); }'";
const lines = Array.from({ length: 1000 }, (_, n) => `line ${n}: ${"x".repeat(2000)}\n`);
const edits = lines.map((_, n) => ({ oldText: `line ${n}:`, newText: `LINE ${n}:` }));

test("another tenant's sessions and scripts go on beside a program that never yields, until a stop ends it", async () => {
  const other = await covey.tenant(config);
  model.script = (call) => (call.who === "hog" ? use(["exec", { command: `touch begun; ${ENDLESS}` }]) : say("OK"));
  const { runId } = await covey.post("/v1/tasks", { task: "WHO_hog" });
  await until(async () => (await covey.fetch(`${FILES}/begun`)).ok);
  expect(await other.ask("hi")).toBe("OK");
  expect(await exec("echo mine", {}, other)).toBe("mine\n");
  await covey.post(`/v1/tasks/${runId}/cancel`, {});
  await covey.expectAtRest();
});

test("a timeout ends a program that never yields, and keeps what the script printed", async () => {
  const output = await exec(`echo one; for n in two; do echo $n >&2 && ${ENDLESS}; done`, { timeout: 3 });
  expect(output).toBe("Exit code 124\none\ntwo\nThe command was stopped after 3 s.\n");
});

test("a diff of 20,000 changed lines is given whole", async () => {
  expect(await exec("cd /tmp; seq 1 20000 > a; sed 's/$/,x/' a > b; diff a b | wc -l")).toBe("40002\n");
});

test("a script that takes too much memory is ended, and keeps what it printed", async () => {
  const hoard = `jq -n '[range(${limits.jobMemoryBytes / 5e5}) | "x" * 1000000 | ascii_upcase] | length'`;
  expect(await exec(`echo begun; ${hoard}`)).toMatch(/^Exit code 137\nbegun\n.*memory/);
  expect(await exec("echo next")).toBe("next\n");
});

test("large edits and patches of one file at once all take effect", async () => {
  await put("large", lines.join(""));
  const input = `*** Begin Patch\n*** Update File: large\n@@\n+patched\n*** Update File: large\n@@\n+twice\n*** End Patch`;
  await Promise.all([
    callTool(covey, "edit", { path: "large", edits: edits.slice(0, 500) }, "a"),
    callTool(covey, "edit", { path: "large", edits: edits.slice(500) }, "b"),
    callTool(covey, "apply_patch", { input }, "c"),
  ]);
  expect((await content("large")) === `${lines.join("").replaceAll("line", "LINE")}patched\ntwice\n`).toBe(true);
  expect((await callTool(covey, "edit", { path: "large", edits })).text).toMatch(/edits\[0\]\.oldText is not in large/);
});

test("a patch whose files are too large together is refused", async () => {
  await put("third", "x".repeat(Math.ceil(limits.patchedBytes / 3)));
  const input = `*** Begin Patch\n${"*** Update File: third\n@@\n+more\n".repeat(3)}*** End Patch`;
  expect((await callTool(covey, "apply_patch", { input })).text).toMatch(/bytes together. Nothing was changed/);
});

test("a page of nested lists keeps its text, and only so much indentation", async () => {
  const { text, rawLength } = await covey.invoke("web_fetch", { url: `${site.url}/nested` });
  expect(text).toContain("END");
  expect(text.match(/^ *- /gm)).toHaveLength(webLimits.pageDepth);
  expect(rawLength).toBeLessThan(2_000_000);
});

test("among the sessions, a script has step limits and an edit a size", async () => {
  const plain = await startCovey({ config, env: { COVEY_COMPUTE_URL: undefined } });
  onTestFinished(plain.close);
  expect(await exec(`echo é | sed s/é/one/; ${ENDLESS}`, {}, plain)).toMatch(/^Exit code 2\none\nawk: .* steps/);
  expect(await exec("echo one; sleep 100", { timeout: 3 }, plain)).toMatch(/^Exit code 124\none\n/);
  await put("large", lines.join(""), plain);
  expect((await callTool(plain, "edit", { path: "large", edits })).text).toMatch(/too many changes/);
  expect((await callTool(plain, "edit", { path: "large", edits: edits.slice(0, 10) })).text).toMatch(/Replaced 10/);
  expect((await plain.invoke("web_fetch", { url: `${site.url}/nested` })).text).toContain("END");
});
