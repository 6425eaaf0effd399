import { once } from "node:events";
import { afterAll, expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { acpLimits } from "../../src/extensions/acp/limits.ts";
import { PING } from "../../src/extensions/acp/wire.ts";
import { browserLimits } from "../../src/extensions/browser/limits.ts";
import { acpConfig, harnessTasks } from "../acp/bridge.ts";
import { lacksChromium } from "../support/chromium.ts";
import { modelConfig, say, spawnCovey, startModel, until } from "../support/index.ts";
import { callTool, startSite } from "../tools/site.ts";

// Limits that need a real browser or a real socket, and so the real clock.

const model = await startModel(() => say("OK"));
const site = await startSite({
  "/frames": '<iframe srcdoc="<p>framed</p>"></iframe>'.repeat(browserLimits.browserFrames + 1),
  "/tall": `<body style="height: ${2 * browserLimits.screenshotPixels}px">`,
});
const covey = await spawnCovey({
  config: modelConfig(model, { browser: { noSandbox: true, ssrfPolicy: site.ssrfPolicy } }),
});
afterAll(() => Promise.all([covey.close(), model.close(), site.close()]));

const withBrowser = test.concurrent.skipIf(lacksChromium());

async function open(path) {
  const browse = (args) => callTool(covey, "browser", args, `agent:main:${path}`);
  await browse({ action: "open", url: `${site.url}/${path}` });
  return browse;
}

withBrowser("a snapshot shows only so many frames, the page included", async () => {
  const { text } = await (await open("frames"))({ action: "snapshot" });
  expect(text.match(/framed/g)).toHaveLength(browserLimits.browserFrames - 1);
});

withBrowser("a screenshot of a whole page is cut, and an action ends at its time", async () => {
  const browse = await open("tall");
  const { content } = await browse({ action: "screenshot", fullPage: true, type: "png" });
  const png = Buffer.from(content.find(({ type }) => type === "image").data, "base64");
  expect(png.readUInt32BE(20)).toBe(browserLimits.screenshotPixels);
  expect((await browse({ action: "act", kind: "wait", text: "never" })).text).toContain(
    `${browserLimits.browserActionMs}`,
  );
});

test.concurrent("a harness that never starts fails its run", async ({ onTestFinished }) => {
  const backend = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  backend.on("connection", (socket) =>
    socket.on("message", (data) => {
      const { id, method } = JSON.parse(data);
      if (method === PING) socket.send(JSON.stringify({ jsonrpc: "2.0", id, result: {} }));
    }),
  );
  await once(backend, "listening");
  onTestFinished(() => backend.close());
  const tenant = await covey.tenant({ acp: acpConfig({ url: `ws://127.0.0.1:${backend.address().port}` }) });
  const tasks = harnessTasks(tenant);
  const { runId } = await tenant.invoke("sessions_spawn", { task: "work", runtime: "acp", agentId: "scripted" });
  const failure = await until(async () => (await tasks.task(runId)).lastError, 2 * acpLimits.harnessStartMs);
  expect(failure).toContain(`No answer in ${acpLimits.harnessStartMs} ms`);
});
