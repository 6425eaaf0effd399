import { afterAll, expect, test } from "vitest";
import { browserLimits } from "../../src/extensions/browser/limits.ts";
import { cronLimits } from "../../src/extensions/cron/limits.ts";
import { webLimits } from "../../src/extensions/web/limits.ts";
import { limits } from "../../src/limits/index.ts";
import { modelConfig, say, startCovey, startModel, until } from "../support/index.ts";
import { callTool, startSite } from "../tools/site.ts";

// A limit whose refusal needs a stage of its own is tested with its feature.

const model = await startModel(() => say("OK"));
const site = await startSite({
  "/page": "<p>The page</p>",
  "/long": (_, response) =>
    response.writeHead(200, { "content-type": "text/plain" }).end("ø".repeat(limits.pageChars + 9)),
  "/search": ({ url }, response) => {
    const bytes = Number(new URL(url, site.url).searchParams.get("q")) || 0;
    response.end(JSON.stringify({ results: [{ title: "Found", url: site.url }] }).padStart(bytes));
  },
  "/callback": (_, response) => response.writeHead(503, { "retry-after": "0.001" }).end(),
});
const config = (more = {}) =>
  modelConfig(model, {
    gateway: { tools: { allow: ["exec"] } },
    hooks: { enabled: true },
    browser: { cdpUrl: `${site.url}/no-browser` },
    tools: {
      web: { fetch: { ssrfPolicy: site.ssrfPolicy }, search: { provider: "searxng", searxng: { baseUrl: site.url } } },
    },
    ...more,
  });
const covey = await startCovey({ config: config(), secrets: { CALLBACK_SECRET: `whsec_${"A".repeat(44)}` } });
afterAll(() => Promise.all([covey.close(), model.close(), site.close()]));

const text = (length, start = "") => start.padEnd(length, "x");
const tool = async (name, args) => (await callTool(covey, name, args)).text;
const exec = (command) => tool("exec", { command });
const answer = async (path, init) => (await covey.fetch(path, init)).text();
const put = (path, body) => answer(path, { method: "PUT", body });

async function edit(count) {
  const edits = Array.from({ length: count }, (_, n) => ({ oldText: `<${n}>`, newText: "" }));
  await put("/v1/agents/main/files/edited", edits.map((it) => it.oldText).join(""));
  return tool("edit", { path: "edited", edits });
}

async function grow(bytes) {
  await put("/v1/agents/main/files/grown", new Uint8Array(bytes - 1));
  return exec("printf x >> grown");
}

const ref = (count) => ({ $defs: { a: {} }, allOf: Array(count).fill({ $ref: "#/$defs/a" }) });

/** What is bounded, its limit, a request of a given size, and the refusal. */
const BOUNDS = [
  ["a session key", limits.sessionKeyChars, (n) => answer(`/v1/sessions/${text(n, "agent:main:")}`), /at most 512/],
  ["a task's label", limits.labelChars, (n) => answer("/v1/tasks", { json: { task: "t", label: text(n) } }), /label: /],
  ["a hook's message", limits.taskChars, (n) => answer("/hooks/agent", { json: { message: text(n) } }), /message: /],
  ["a page of a list", limits.pageRows, (n) => answer(`/v1/sessions?limit=${n}`), /limit: /],
  [
    "a tool call's idempotency key",
    limits.idempotencyKeyChars,
    (n) => answer("/tools/invoke", { json: { tool: "agents_list", idempotencyKey: text(n) } }),
    /idempotencyKey: /,
  ],
  [
    "the $refs of a schema",
    limits.outputSchemaRefs,
    (n) => answer("/v1/tasks", { json: { task: "t", outputSchema: ref(n) } }),
    /over 32 \$refs/,
  ],
  [
    "the wait for an approval",
    limits.approvalMs / 1000,
    (timeoutSeconds) => put("/v1/config", JSON.stringify(config({ approvals: { timeoutSeconds } }))),
    /approvals\.timeoutSeconds/,
  ],
  ["a path", limits.pathChars, (n) => tool("write", { path: text(n), content: "" }), /at most 1024 characters/],
  ["a file", limits.fileBytes, grow, /over a file's 16777216 bytes/],
  ["the edits of one call", limits.editsPerCall, edit, /edits: /],
  ["a script", limits.execScriptChars, (n) => exec(text(n, "# ")), /command: /],
  ["a URL", limits.urlChars, (n) => tool("web_fetch", { url: text(n, `${site.url}/page#`) }), /url: /],
  ["a query", webLimits.searchQueryChars, (n) => tool("web_search", { query: text(n) }), /query: /],
  ["a search's answer", webLimits.searchResponseBytes, (n) => tool("web_search", { query: `${n}` }), /at most 2000000/],
  [
    "a browser's wait",
    browserLimits.browserWaitMs,
    (n) => tool("browser", { action: "tabs", timeoutMs: n }),
    /timeoutMs: /,
  ],
];

test.each(BOUNDS)("%s may reach %d, and is refused beyond that", async (_, limit, request, refusal) => {
  expect(await request(limit + 1)).toMatch(refusal);
  expect(await request(limit)).not.toMatch(refusal);
});

const doubling = (bytes) => `x=a; for n in {1..${Math.log2(bytes)}}; do x=$x$x; done`;

/** The shell counts its own overhead too, so these are tried well within the limit and just past it. */
const SCRIPTS = [
  ["commands", limits.execCommands, (n) => `for n in {1..${n / 10}}; do ${":; ".repeat(10)} done`, /commands/],
  ["bytes in a variable", limits.execOutputBytes, (n) => `${doubling(n)}; x=$x.`, /limit/],
];

test.each(SCRIPTS)("a script's %s end at %d", async (_, limit, script, refusal) => {
  expect(await exec(`${script(limit)}; echo FINISHED`)).toMatch(refusal);
  expect(await exec(`${script(limit / 2)}; echo FINISHED`)).toContain("FINISHED");
});

test("a callback that keeps failing is given up", async () => {
  const { runId } = await covey.post("/v1/tasks", { task: "t", callbackUrl: `${site.url}/callback` });
  await until(async () => (await covey.get(`/v1/tasks/${runId}`)).delivery === "undelivered");
  expect(site.requestsTo("/callback")).toHaveLength(limits.callbackAttempts);
  await covey.expectAtRest();
});

test("a local job may run as often as its limit, and no more", async () => {
  const job = (everyMs) => ({ enabled: false, schedule: { kind: "every", everyMs }, payload: { message: "m" } });
  await covey.put("/v1/cron/often", job(cronLimits.cronLocalIntervalMs));
  await expect(covey.put("/v1/cron/often", job(cronLimits.cronLocalIntervalMs - 1))).rejects.toMatchObject({
    status: 400,
  });
});

test("a long file and a long page are cut", async () => {
  await put("/v1/agents/main/files/lines", "a\n".repeat(limits.readLines + 1));
  expect(await tool("read", { path: "lines" })).toContain(`Go on with offset=${limits.readLines + 1}`);
  expect((await tool("web_fetch", { url: `${site.url}/long` })).match(/ø/g)).toHaveLength(limits.pageChars);
});

test("the operator's list takes a task for stuck after its limit, unless it is told another", async () => {
  const { parameters } = (await covey.get("/openapi.json")).paths["/admin/tasks"].get;
  expect(parameters.find(({ name }) => name === "stuckMs").schema.default).toBe(limits.stuckMs);
});
