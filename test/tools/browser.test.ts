import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { browserLimits } from "../../src/extensions/browser/limits.ts";
import { lacksChromium } from "../support/chromium.ts";
import { makeFolder, removeFolder } from "../support/folders.ts";
import { delegate, hang, modelConfig, say, spawn, spawnCovey, startModel, until, use } from "../support/index.ts";
import { isFree } from "../support/process.ts";
import { callTool, startSite } from "./site.ts";

const FORM = `<meta charset="utf-8"><title>Order</title><h1>Order</h1><form action="/done">
  <label>Name <input name="name" value="old"></label> <label>Day <input name="day" type="date"></label>
  <label>Size <select name="size"><option value="s">Small<option value="l">Large</select></label>
  <label><input type="checkbox" name="gift"> Gift</label> <button>Send</button></form>`;

describe.skipIf(lacksChromium())("browser", async () => {
  const site = await startSite({
    "/form": FORM,
    "/done": "<main>Thank you</main><footer>Small print</footer>",
    "/framed": `<iframe src="/form"></iframe><button onclick="document.title = confirm('Sure?')">Ask</button>`,
    "/away": (_, response) => response.writeHead(302, { location: `${site.closedUrl}/hidden` }).end(),
    "/download": (_, response) =>
      response.writeHead(200, { "content-disposition": "attachment; filename=a.txt" }).write("x".repeat(10_000)),
    "/worker.js": (_, response) =>
      response
        .writeHead(200, { "content-type": "text/javascript" })
        .end(`fetch("${site.closedUrl}/hidden").catch(() => {
          new WebSocket("${site.closedUrl}/hidden").onerror = () => fetch("/worker-refused");
        })`),
  });
  const model = await startModel(() => say("OK"));
  const config = (browser = {}) =>
    modelConfig(model, { browser: { noSandbox: true, ssrfPolicy: site.ssrfPolicy, ...browser } });
  const temporary = makeFolder();
  const covey = await spawnCovey({ config: config(), env: { TMPDIR: temporary } });
  afterAll(async () => {
    await Promise.all([covey.close(), model.close(), site.close()]);
    removeFolder(temporary);
  });

  const profile = () => readdirSync(temporary).find((name) => name.startsWith("covey-chromium-"));
  const port = () => Number.parseInt(readFileSync(join(temporary, profile(), "DevToolsActivePort"), "utf8"), 10);
  const openTabs = async (part) =>
    (await (await fetch(`http://127.0.0.1:${port()}/json/list`)).json()).filter((it) => it.url.includes(part)).length;
  const as =
    (key, tenant = covey) =>
    async (args) =>
      (await callTool(tenant, "browser", args, key)).text;
  const refOf = (snapshot, name) => new RegExp(`"${name}".*ref=(e\\d+)`).exec(snapshot)[1];

  test("a child fills in a form in a Chromium that starts on first use, and its tab closes before the announce", async () => {
    expect(profile()).toBeUndefined();
    let tabsAtAnnounce: number;
    model.script = async (call) => {
      if (call.who === "parent") {
        if (call.heard.includes("Thank you")) tabsAtAnnounce = await openTabs(site.url);
        return delegate(call, [spawn("WHO_child")], ["SENT"]);
      }
      if (call.used.length === 0) return use(["browser", { action: "open", url: `${site.url}/form` }]);
      if (call.used.length > 1) return say(`SENT ${call.last}`);
      const ref = (name) => refOf(call.last, name);
      const values = { Day: "2026-01-02", Size: "Large", Gift: true };
      const fields = Object.entries(values).map(([name, value]) => ({ ref: ref(name), value }));
      return use(
        ["browser", { action: "act", request: { kind: "type", ref: ref("Name"), text: "Zoë" } }],
        ["browser", { action: "act", kind: "fill", fields }],
        ["browser", { action: "act", kind: "click", ref: ref("Send") }],
        // On a busy machine the next page may start to load after the click has been answered.
        ["browser", { action: "act", kind: "wait", text: "Thank you" }],
        ["browser", { action: "snapshot" }],
      );
    };
    expect(await covey.ask("WHO_parent")).toBe("DONE");
    expect(site.requestsTo("/done")[0]?.url.search).toBe("?name=Zo%C3%AB&day=2026-01-02&size=l&gift=on");
    expect(tabsAtAnnounce).toBe(0);
    await covey.expectAtRest();
  });

  test("no tab is left after a kill", async () => {
    model.script = (call) =>
      call.used.length ? hang() : use(["browser", { action: "open", url: `${site.url}/form?killed` }]);
    const { runId } = await covey.post("/v1/tasks", { task: "WHO_killed" });
    await until(() => model.of("killed").length === 2);
    expect(await openTabs("?killed")).toBe(1);
    await covey.post(`/v1/tasks/${runId}/cancel`, {});
    await until(async () => (await openTabs("?killed")) === 0);
  });

  test("a kill in the middle of an action ends it, and closes its tab", async () => {
    const fn = `() => fetch("/waiting").then(() => new Promise(() => {}))`;
    model.script = () =>
      use(
        ["browser", { action: "open", url: `${site.url}/form?busy` }],
        ["browser", { action: "act", kind: "evaluate", fn }],
      );
    const { runId } = await covey.post("/v1/tasks", { task: "WHO_busy" });
    await until(() => site.requestsTo("/waiting").length);
    await covey.post(`/v1/tasks/${runId}/cancel`, {});
    await until(async () => (await openTabs("?busy")) === 0);
    await covey.expectAtRest();
  });

  test("a page is read, pictured and worked on, inside its frames too", async () => {
    const browser = as("reader");
    const snapshot = await browser({ action: "open", url: `${site.url}/framed` });
    expect(snapshot).toMatch(/- iframe\n {2}- heading "Order" \[level=1\].*textbox "Name" \[ref=e\d+\]: "old"/s);
    const ask = { action: "act", kind: "click", ref: refOf(snapshot, "Ask") };
    expect(await browser(ask)).toMatch(/declined.*Sure\?/);
    await browser({ action: "dialog", accept: true });
    await browser(ask);
    expect(await browser({ action: "act", kind: "evaluate", fn: "() => document.title" })).toContain('\n"true"\n');
    await browser({ action: "act", kind: "type", ref: refOf(snapshot, "Name"), text: "framed", submit: true });
    await until(() => site.requestsTo("/done").some((it) => it.url.search.includes("framed")));
    await browser({ action: "navigate", url: `${site.url}/done` });
    expect(await browser(ask)).toMatch(/not on the page/);
    expect(await browser({ action: "text" })).toMatch(/\nThank you\n<<<END/);
    const { content } = await callTool(covey, "browser", { action: "screenshot", fullPage: true }, "reader");
    expect(JSON.stringify(content[1])).toContain("iVBORw0KGgo");
    await browser({ action: "stop" });
  });

  test("a download is dropped, and its page stays", async () => {
    const browser = as("downloader");
    await browser({ action: "open", url: `${site.url}/done` });
    await browser({ action: "act", kind: "evaluate", fn: `void (location.href = "/download")` });
    // The file has no end, so a browser that saved it would keep the connection.
    await until(() => site.requestsTo("/download")[0]?.closed);
    expect(await browser({ action: "text" })).toContain("Thank you");
    await browser({ action: "stop" });
  });

  test("an action on a page that is busy ends at its timeout", async () => {
    const browser = as("busy");
    await browser({ action: "open", url: `${site.url}/done` });
    const spin = `setTimeout(() => { const call = new XMLHttpRequest(); call.open("GET", "/busy", false); call.send(); for (;;); })`;
    await browser({ action: "act", kind: "evaluate", fn: spin });
    await until(() => site.requestsTo("/busy").length > 0);
    const answer = await browser({ action: "snapshot", timeoutMs: 500 });
    expect(answer).toContain("No answer in 1500 ms");
    expect(answer).not.toContain("timeoutMs");
    await browser({ action: "stop" });
  });

  test("sessions share no tab and no cookie, and have a limit of tabs", async () => {
    const [one, other] = [as("one"), as("other", await covey.tenant(config({ cdpUrl: `http://127.0.0.1:${port()}` })))];
    await one({ action: "open", url: `${site.url}/done` });
    await one({ action: "act", kind: "evaluate", fn: "document.cookie = 'a=1'" });
    expect(await other({ action: "snapshot", targetId: "t1" })).toMatch(/no tab t1/);
    expect(await as("one", covey.as("ann"))({ action: "snapshot", targetId: "t1" })).toMatch(/no tab t1/);
    await other({ action: "open", url: `${site.url}/done` });
    expect(await other({ action: "act", kind: "evaluate", fn: "const all = document.cookie; return all;" })).toContain(
      '\n""\n',
    );
    for (let tabs = 1; tabs < browserLimits.browserTabs; tabs++) await one({ action: "open", url: "about:blank" });
    expect(await one({ action: "open", url: "about:blank" })).toMatch(/may have 8 tabs/);
    await Promise.all([one({ action: "stop" }), other({ action: "stop" })]);
  });

  test("a private host that the config has not opened is refused, whatever in the page asks for it", async () => {
    const browser = as("guarded");
    const hidden = `${site.closedUrl}/hidden`;
    const run = (fn) => browser({ action: "act", kind: "evaluate", fn, targetId: "t2" });
    expect(await browser({ action: "open", url: hidden })).toMatch(/private address/);
    expect(await browser({ action: "open", url: `${site.url}/away` })).toMatch(/private address/);
    await browser({ action: "open", url: `${site.url}/done` });
    expect(await run(`fetch("${hidden}", { mode: "no-cors" })`)).toMatch(/private address/);
    await run(`void new Worker("/worker.js")`);
    await run(`navigator.serviceWorker.register("/worker.js").then(() => {})`);
    await until(() => site.requestsTo("/worker-refused").length === 2, 15_000);
    await run(`new Promise((resolve) => { new WebSocket("${hidden.replace("http", "ws")}").onerror = resolve })`);
    await run(`void window.open("${hidden}")`);
    await until(async () => /t3 chrome-error/.test(await browser({ action: "tabs" })), 15_000);
    expect(await run("navigator.onLine")).toContain("\ntrue\n");
    expect(site.requestsTo("/hidden")).toEqual([]);
  });

  test("a WebSocket, with or without TLS, connects only to a host that the guard lets through", async ({
    onTestFinished,
  }) => {
    let connections = 0;
    const server = createServer((socket) => socket.destroy(void connections++));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const browser = as("sockets");
    const connect = (origin) => {
      const fn = `new Promise((resolve) => { new WebSocket("${origin}:${server.address().port}/a?b").onerror = resolve })`;
      return browser({ action: "act", kind: "evaluate", fn });
    };
    await browser({ action: "open", url: `${site.url}/done` });
    for (const origin of ["ws://localhost", "wss://localhost", "wss://localhost"])
      expect(await connect(origin)).toMatch(/localhost is a private address/);
    expect(connections).toBe(0);
    for (const origin of ["ws://127.0.0.1", "wss://127.0.0.1"]) {
      connections = 0;
      await connect(origin);
      expect(connections).toBeGreaterThan(0);
    }
    await browser({ action: "stop" });

    const ssrfPolicy = { allowedHostnames: ["127.0.0.1", "localhost"] };
    const other = as("main", await covey.tenant(config({ ssrfPolicy })));
    await other({ action: "open", url: `${site.url}/done` });
    connections = 0;
    const fn = `(function retry() { new WebSocket("wss://localhost:${server.address().port}").onerror = () => setTimeout(retry, 50) })()`;
    await other({ action: "act", kind: "evaluate", fn });
    await until(() => connections > 0);
    await other({ action: "stop" });
  });

  test("the config can forbid the model's own JavaScript", async () => {
    const browser = as("main", await covey.tenant(config({ evaluateEnabled: false })));
    expect(await browser({ action: "act", request: { kind: "evaluate", fn: "1" } })).toMatch(/evaluateEnabled is off/);
  });

  test("Chromium does not outlive covey dev", async () => {
    const used = port();
    await covey.kill9();
    await until(() => isFree(used));
  });
});
