import type { ConnectionTransport } from "@cloudflare/puppeteer";
import { WorkersWebSocketTransport } from "@cloudflare/puppeteer/internal/cloudflare/WorkersWebSocketTransport.js";
import { z } from "zod";
import { fillSecrets } from "../../config/secrets.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import { readUpTo } from "../../net/body.ts";
import { guardedFetch } from "../../net/fetch.ts";
import { Refusal } from "../../refusal.ts";
import type { Endpoint } from "./endpoint.ts";

const VERSION_BYTES = 64_000;
const version = z.object({ webSocketDebuggerUrl: z.url() });

/** Opens the DevTools socket of the browser at an address. */
export async function openTransport(
  endpoint: Extract<Endpoint, { url: string }>,
  tenant: TenantSnapshot,
  signal: AbortSignal,
): Promise<ConnectionTransport> {
  const isLocal = endpoint.kind === "local";
  const send = guardedFetch({ allowPrivate: isLocal || tenant.allowPrivateUrls });
  const url = isLocal ? endpoint.url : fillSecrets(endpoint.url, tenant);
  const socketUrl = /^wss?:/.test(url) ? url : await discoverSocket(new URL(url), send, signal);
  const { webSocket, status } = await send(socketUrl.replace(/^ws/, "http"), {
    headers: { upgrade: "websocket" },
    signal,
  });
  if (!webSocket) throw unreachable(`It answered the WebSocket upgrade with HTTP ${status}.`);
  webSocket.accept();
  return new WorkersWebSocketTransport(webSocket, "");
}

async function discoverSocket(url: URL, send: typeof fetch, signal: AbortSignal): Promise<string> {
  url.pathname = `${url.pathname.replace(/\/$/, "")}/json/version`;
  const response = await send(url, { signal });
  const body = new TextDecoder().decode((await readUpTo(response, VERSION_BYTES)).bytes);
  if (!response.ok) throw unreachable(`HTTP ${response.status}: ${body.slice(0, 1000)}`);
  const socket = new URL(version.parse(JSON.parse(body)).webSocketDebuggerUrl);
  // A browser in a container names the address that it listens on, and a hosted one leaves out its token.
  if (socket.hostname === "0.0.0.0") socket.host = url.host;
  if (socket.hostname === url.hostname) socket.search ||= url.search;
  return socket.href;
}

function unreachable(cause: string): Refusal {
  return new Refusal(502, "no_browser", `The browser cannot be reached. ${cause}`);
}
