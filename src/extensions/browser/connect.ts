import puppeteer, { type ConnectionTransport, type Target } from "@cloudflare/puppeteer";
import { WorkersWebSocketTransport } from "@cloudflare/puppeteer/internal/cloudflare/WorkersWebSocketTransport.js";
import { withTimeout } from "../../actor/time.ts";
import { limits } from "../../limits/index.ts";
import { whyRefused } from "../../net/guard.ts";
import type { Session } from "../../objects/session/session.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { launchInTurn } from "./cloudflare.ts";
import type { Endpoint } from "./endpoint.ts";
import { GuardedTransport } from "./guard.ts";
import { browserLimits } from "./limits.ts";
import { Notes } from "./notes.ts";
import { Tabs } from "./tabs.ts";
import { openTransport } from "./transport.ts";

const VIEWPORT = { width: 1280, height: 800 };

export function whyNotOpened({ tenant }: Session, url: string): string | undefined {
  return url === "about:blank" ? undefined : whyRefused(url, tenant.config.browser.ssrfPolicy, tenant.allowPrivateUrls);
}

/** `signal` ends the wait for a browser of Cloudflare's. */
export async function connect(session: Session, endpoint: Endpoint, signal: AbortSignal): Promise<Tabs> {
  const { host, tenant } = session;
  if (endpoint.kind !== "cloudflare") {
    const socket = await withTimeout(host, browserLimits.browserWaitMs, (it) => openTransport(endpoint, tenant, it));
    return openContext(session, socket);
  }
  const { binding } = endpoint;
  const id = await launchInTurn(host, binding, signal);
  // Cloudflare bills a browser until it is closed. The binding can close one whose socket has dropped or never opened.
  const closeBrowser = (): Promise<unknown> => binding.closeSession(id);
  try {
    const socket = await withTimeout(host, browserLimits.browserWaitMs, () =>
      WorkersWebSocketTransport.create(binding, id),
    );
    return await openContext(session, socket, closeBrowser);
  } catch (error) {
    await withTimeout(host, limits.closeMs, closeBrowser).catch(() => {});
    throw new Refusal(502, "no_browser", `Cloudflare's browser cannot be reached. ${messageOf(error)}`);
  }
}

/** Gives the session a context of its own, so that it shares no cookie and no tab with another. */
async function openContext(
  session: Session,
  socket: ConnectionTransport,
  closeBrowser?: () => Promise<unknown>,
): Promise<Tabs> {
  const notes = new Notes();
  const transport = new GuardedTransport(socket, (url) => {
    const reason = whyNotOpened(session, url);
    if (reason) notes.add(`A request was refused. ${reason}`);
    return reason;
  });
  try {
    const browser = await puppeteer.connect({
      transport,
      defaultViewport: VIEWPORT,
      protocolTimeout: browserLimits.browserWaitMs,
      targetFilter: (target) => transport.contextId !== undefined && contextIdOf(target) === transport.contextId,
    });
    const context = await browser.createBrowserContext();
    transport.contextId = context.id;
    await withTimeout(session.host, browserLimits.browserWaitMs, () =>
      transport.tellBrowser("Browser.setDownloadBehavior", { behavior: "deny", browserContextId: context.id }),
    );
    const dispose = closeBrowser ?? (() => context.close());
    return new Tabs(context, notes, async () => {
      await withTimeout<unknown>(session.host, limits.closeMs, dispose).finally(() => browser.disconnect());
    });
  } catch (error) {
    transport.close();
    throw error;
  }
}

/** `Target.browserContext` throws for a target that is not attached yet. */
function contextIdOf(target: Target): string | undefined {
  return (target as unknown as { _getTargetInfo(): { browserContextId?: string } })._getTargetInfo().browserContextId;
}
