import type { CDPEvents, ConnectionTransport } from "@cloudflare/puppeteer";

/** A page may ask for any number of hosts, and each rule is sent to each of its targets. */
const KEPT_HOSTS = 200;

function rule(host: string, offline: boolean): object {
  const urlPattern = `ws{s}?://${host}:*/*`;
  return { urlPattern, offline, latency: 0, downloadThroughput: -1, uploadThroughput: -1 };
}

/** A WebSocket cannot be intercepted. So all are cut off, but those to the hosts that the guard has let through. */
class SocketRules {
  /** For a Chromium whose rules cannot differ in `offline`, and that refuses `conditions`. */
  static readonly NONE = { offline: true, matchedNetworkConditions: [rule("*", true)] };
  #hosts: string[] = [];

  /** Tells whether the rules have changed. */
  open(url: string): boolean {
    const host = URL.parse(url)?.hostname ?? "";
    // Other characters have a meaning in a pattern.
    if (!/^([\w.-]+|\[[\da-f:]+\])$/.test(host) || this.#hosts.includes(host)) return false;
    this.#hosts = [...this.#hosts, host].slice(-KEPT_HOSTS);
    return true;
  }

  /** The first rule that matches wins. */
  get conditions(): object {
    const opened = this.#hosts.map((host) => rule(host.replaceAll(":", "\\:"), false));
    return { matchedNetworkConditions: [...opened, rule("*", true)] };
  }
}

interface Packet {
  id?: number;
  method?: string;
  params?: object;
  sessionId?: string | undefined;
  error?: { message: string };
}

/** Above the ids that Puppeteer gives its own commands. */
const FIRST_ID = 1_000_000_000;

const SET_RULES = "Network.emulateNetworkConditionsByRule";

/**
 * Stands between Puppeteer and the browser, and puts each request of one context to `whyRefused`. Puppeteer's own
 * interception starts too late for a pop-up and misses service workers; here it starts while a new target is paused.
 */
export class GuardedTransport implements ConnectionTransport {
  onmessage?: (message: string) => void;
  onclose?: () => void;
  /** The context to guard, once it has been made. */
  contextId: string | undefined;
  readonly #inner: ConnectionTransport;
  readonly #whyRefused: (url: string) => string | undefined;
  readonly #sockets = new SocketRules();
  /** The DevTools sessions of the context's targets. */
  readonly #watched = new Set<string>();
  readonly #awaited = new Map<number, (error: Packet["error"]) => void>();
  #nextId = FIRST_ID;

  constructor(inner: ConnectionTransport, whyRefused: (url: string) => string | undefined) {
    this.#inner = inner;
    this.#whyRefused = whyRefused;
    inner.onclose = () => this.onclose?.();
    inner.onmessage = (message) => {
      if (!this.#intercept(JSON.parse(message))) this.onmessage?.(message);
    };
  }

  send(message: string): void {
    const packet: Packet = JSON.parse(message);
    // With this the browser closes the context's tabs when the socket drops, so a crash leaves none behind.
    if (packet.method === "Target.createBrowserContext") packet.params = { ...packet.params, disposeOnDetach: true };
    // Puppeteer turns interception off in each new page, since it was not asked for its own.
    if (packet.method === "Fetch.disable") packet.method = "Fetch.enable";
    this.#inner.send(JSON.stringify(packet));
  }

  /** Gives the browser itself a command. Puppeteer's `browser.target()` can be another connection's, and vanish. */
  tellBrowser(method: string, params: object): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#awaited.set(this.#nextId, (error) => (error ? reject(new Error(error.message)) : resolve()));
      this.#command(undefined, method, params);
    });
  }

  close(): void {
    this.#inner.close();
  }

  /** Tells whether the packet is kept from Puppeteer. */
  #intercept({ id = 0, method, params, sessionId, error }: Packet): boolean {
    this.#awaited.get(id)?.(error);
    this.#awaited.delete(id);
    if (method === "Target.attachedToTarget") return this.#watch(params as CDPEvents["Target.attachedToTarget"]);
    if (method === "Target.detachedFromTarget")
      this.#watched.delete((params as CDPEvents["Target.detachedFromTarget"]).sessionId);
    // The event comes too late to let this socket through, but the page's next attempt will succeed.
    if (method === "Network.webSocketCreated")
      this.#admit((params as CDPEvents["Network.webSocketCreated"]).url.replace(/^ws/, "http"));
    if (method !== "Fetch.requestPaused") return id >= FIRST_ID;
    const { requestId, request } = params as CDPEvents["Fetch.requestPaused"];
    if (this.#admit(request.url)) this.#command(sessionId, "Fetch.continueRequest", { requestId });
    else this.#command(sessionId, "Fetch.failRequest", { requestId, errorReason: "BlockedByClient" });
    return true;
  }

  #admit(url: string): boolean {
    if (this.#whyRefused(url) !== undefined) return false;
    if (!this.#sockets.open(url)) return true;
    for (const sessionId of this.#watched) this.#command(sessionId, SET_RULES, this.#sockets.conditions);
    return true;
  }

  #watch({ sessionId, targetInfo }: CDPEvents["Target.attachedToTarget"]): boolean {
    if (this.contextId === undefined || targetInfo.browserContextId !== this.contextId) return false;
    this.#command(sessionId, "Fetch.enable");
    this.#command(sessionId, "Network.enable");
    this.#command(sessionId, SET_RULES, SocketRules.NONE);
    this.#command(sessionId, SET_RULES, this.#sockets.conditions);
    this.#watched.add(sessionId);
    // Puppeteer would detach from a service worker, and that would end the guard.
    if (targetInfo.type !== "service_worker") return false;
    this.#command(sessionId, "Runtime.runIfWaitingForDebugger");
    return true;
  }

  #command(sessionId: string | undefined, method: string, params: object = {}): void {
    this.#inner.send(JSON.stringify({ id: this.#nextId++, sessionId, method, params }));
  }
}
