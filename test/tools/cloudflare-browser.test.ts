import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { startWorker } from "../../src/cli/local/workerd.ts";
import { OBJECTS } from "../../src/cli/runtime.ts";
import { findChromium, startChromium } from "../../src/extensions/browser/cli/chromium.ts";
import { addTenant } from "../support/api.ts";
import { lacksChromium } from "../support/chromium.ts";
import { makeFolder, modelConfig, removeFolder, say, startModel, until, use } from "../support/index.ts";
import { callTool } from "./site.ts";

/** Cloudflare's browser service, with one Chromium behind all of its sessions. */
async function startService(chromiumUrl: string) {
  const service = { open: new Set(), launched: 0, refused: 0, refusal: (): unknown => undefined, connects: true };
  const http = createServer((request, response) => {
    const url = new URL(request.url, "http://service");
    if (url.pathname === "/close") {
      service.open.delete(url.search.slice(1));
      return response.end('{"status":"closed"}');
    }
    const keepAliveMs = Number(url.searchParams.get("keep_alive"));
    if (request.method !== "POST" || keepAliveMs < 10_000 || keepAliveMs > 600_000)
      return response.writeHead(400).end();
    const refusal = service.refusal();
    if (refusal) return response.writeHead(429).end(refusal, () => service.refused++);
    const sessionId = randomUUID();
    service.open.add(sessionId);
    service.launched++;
    response.end(JSON.stringify({ sessionId }));
  });
  const sockets = new WebSocketServer({ noServer: true });
  http.on("upgrade", async (request, socket, head) => {
    if (!service.connects) return socket.end("HTTP/1.1 503 Not ready\r\ncontent-length: 0\r\n\r\n");
    const browser = new WebSocket(chromiumUrl);
    await once(browser, "open");
    sockets.handleUpgrade(request, socket, head, (client) => {
      client.on("message", (data) => browser.send(String(data))).on("close", () => browser.close());
      browser.on("message", (data) => client.send(String(data)));
    });
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  return Object.assign(service, {
    url: `http://127.0.0.1:${http.address().port}`,
    dropSockets: () => Promise.all([...sockets.clients].map((client) => once(client, "close", client.close()))),
    close: () => http.close().closeAllConnections(),
  });
}

describe.skipIf(lacksChromium())("Cloudflare's browser", async () => {
  if (!findChromium()) return test("needs Chromium");
  const chromium = await startChromium(findChromium(), true);
  const service = await startService(chromium.socketUrl);
  const model = await startModel((call) => (call.used.length ? say(call.last) : use(["browser", { action: "tabs" }])));
  const [adminKey, storageFolder] = ["the operator's key", makeFolder()];
  const worker = await startWorker({
    entry: join(import.meta.dirname, "cloudflare-browser.js"),
    objects: OBJECTS,
    variables: { COVEY_ADMIN_KEY: adminKey, COVEY_MASTER_KEY: "key", COVEY_DEV: "true", BROWSER_URL: service.url },
    storageFolder,
    port: 0,
    onLog: () => {},
  });
  const subagents = { maxConcurrent: 10, maxChildrenPerAgent: 10 };
  const covey = await addTenant(
    { url: worker.url, adminKey },
    modelConfig(model, { agents: { defaults: { subagents } } }),
  );
  afterAll(async () => {
    await worker.close();
    await Promise.all([model.close(), service.close(), chromium.close()]);
    removeFolder(storageFolder);
  });
  beforeEach(() => void Object.assign(service, { launched: 0, refused: 0, refusal: () => {}, connects: true }));

  const browser = async (action) => (await callTool(covey, "browser", { action })).text;

  test("ten tasks that want a browser at once wait their turn, and each browser is closed", async () => {
    service.refusal = () => (service.refused < 10 || service.open.size >= 5) && "Rate limit exceeded";
    await Promise.all(Array.from({ length: 10 }, () => covey.post("/v1/tasks", { task: "WHO_many" })));
    const answered = () => model.of("many").filter((call) => call.used.length);
    await until(() => answered().length === 10, 60_000);
    for (const call of answered()) expect(call.last).toContain("No tab is open.");
    await covey.expectAtRest();
    expect([service.launched, service.open.size]).toEqual([10, 0]);
  }, 90_000);

  test("a task that is cancelled while it waits starts no browser", async () => {
    service.refusal = () => "Rate limit exceeded";
    const { runId } = await covey.post("/v1/tasks", { task: "WHO_cancelled" });
    await until(() => service.refused);
    await covey.post(`/v1/tasks/${runId}/cancel`, {});
    await covey.expectAtRest();
    expect(service.launched).toBe(0);
  });

  test("a day's browser time that is spent is reported at once", async () => {
    service.refusal = () => "Browser time limit exceeded for today";
    expect(await browser("tabs")).toMatch(/HTTP 429: Browser time limit exceeded for today/);
    expect(service.refused).toBe(1);
  });

  test("a browser that cannot be connected to is closed", async () => {
    service.connects = false;
    expect(await browser("tabs")).toMatch(/browser cannot be reached/);
    expect([service.launched, service.open.size]).toEqual([1, 0]);
  });

  test("a browser whose socket has dropped is closed, and another takes its place", async () => {
    await browser("tabs");
    await service.dropSockets();
    await until(async () => (await browser("tabs")) && service.launched === 2);
    expect(service.open.size).toBe(1);
    await browser("stop");
    expect(service.open.size).toBe(0);
  });
});
