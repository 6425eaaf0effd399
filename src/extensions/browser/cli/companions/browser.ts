import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { StartCompanion } from "../../../../cli/companion.ts";
import type { Config } from "../../../../config/schema.ts";
import { messageOf } from "../../../../refusal.ts";
import { type Chromium, findChromium, startChromium } from "../chromium.ts";

/** Stands in for Cloudflare's browser. The Worker asks it for a DevTools address, and the first request starts Chromium. */
const startBrowserCompanion: StartCompanion = async ({ log }) => {
  const path = `/${randomUUID()}`;
  let settings: Partial<Config["browser"]> = {};
  let running: Promise<Chromium> | undefined;

  async function start(): Promise<Chromium> {
    const executable = settings.executablePath ?? findChromium();
    if (!executable) throw new Error("There is no Chromium on the PATH. Install one, or set browser.executablePath.");
    const chromium = await startChromium(executable, settings.noSandbox ?? process.getuid?.() === 0);
    log(`Started ${executable} for the browser tool.`);
    return chromium;
  }

  function socketUrl(): Promise<string> {
    if (!running) {
      running = start();
      const forget = (): void => {
        running = undefined;
      };
      running.then((chromium) => chromium.exited).then(forget, forget);
    }
    return running.then((chromium) => chromium.socketUrl);
  }

  const server = createServer((request, response) => {
    if (request.url !== `${path}/json/version`) return void response.writeHead(404).end();
    socketUrl().then(
      (webSocketDebuggerUrl) => response.end(JSON.stringify({ webSocketDebuggerUrl })),
      (error: unknown) => response.writeHead(503).end(messageOf(error)),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    variables: { COVEY_BROWSER_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}` },
    configure({ config }) {
      settings = config.browser;
    },
    async close() {
      server.close().closeAllConnections();
      await (await running?.catch(() => undefined))?.close();
    },
  };
};

export default startBrowserCompanion;
