import { withTimeout } from "../../actor/time.ts";
import type { ImagePart } from "../../api/entries.ts";
import { limits } from "../../limits/index.ts";
import type { Session } from "../../objects/session/session.ts";
import { release, useHeld } from "../../objects/session/tools/held.ts";
import { type ToolResult, textResult } from "../../objects/session/tools/tool.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { wholeCharacters } from "../../text/cut.ts";
import { markUntrusted } from "../../text/untrusted.ts";
import { callOn, perform, required } from "./act.ts";
import type { BrowserArguments } from "./arguments.ts";
import { connect, whyNotOpened } from "./connect.ts";
import type { Endpoint } from "./endpoint.ts";
import { browserLimits } from "./limits.ts";
import type { Tab } from "./tab.ts";
import type { Tabs } from "./tabs.ts";

const BROWSER = "browser";
/** Lets Puppeteer's own timeouts come first, which say what was awaited. A busy page escapes them. */
const GRACE_MS = 1000;

interface Outcome {
  tab?: Tab;
  text?: string;
  image?: ImagePart;
}

type Action = (tabs: Tabs, args: BrowserArguments) => Promise<Outcome>;

function onTab(work: (tab: Tab, args: BrowserArguments) => Promise<Omit<Outcome, "tab">>): Action {
  return async (tabs, args) => {
    const tab = await tabs.use(args.targetId);
    return { tab, ...(await work(tab, args)) };
  };
}

const ACTIONS: Record<Exclude<BrowserArguments["action"], "stop">, Action> = {
  status: listTabs,
  start: listTabs,
  tabs: listTabs,
  open,
  navigate: (tabs, args) => (tabs.list().length > 0 || args.targetId ? onTab(navigate) : open)(tabs, args),
  focus: onTab(async () => ({})),
  snapshot: onTab(snapshot),
  screenshot: onTab(screenshot),
  console: onTab(async (tab) => ({ text: tab.console.take().join("\n") || "The console has nothing new." })),
  close: onTab((tab) => tab.page.close().then(() => ({}))),
  text: onTab(async (tab, { ref, selector = "article, main, body:not(:has(article, main))" }) => {
    const read = `(element) => element.innerText.slice(0, ${limits.pageChars + 1})`;
    return { text: String(await callOn(await tab.element({ ref, selector }), read)) };
  }),
  dialog: onTab(async (tab, { accept = true, promptText }) => {
    tab.nextAnswer = { accept, promptText };
    return { text: `The next dialog will be ${accept ? "accepted" : "declined"}.` };
  }),
  act: onTab(async (tab, args) => {
    const urlBefore = tab.page.url();
    const result = await perform(tab, args);
    if (args.kind === "evaluate") return { text: String(result) };
    return tab.page.url() === urlBefore ? { text: "Done." } : snapshot(tab, args);
  }),
};

/** Runs one action in the session's own browser context. A stop ends it by closing that context. */
export async function runAction(
  session: Session,
  endpoint: Endpoint,
  args: BrowserArguments,
  signal: AbortSignal,
): Promise<ToolResult> {
  const { action, url } = args;
  if (action === "stop") return release(session, BROWSER).then(() => textResult("All tabs are closed."));
  const reason = (action === "open" || action === "navigate") && whyNotOpened(session, required(url, "url"));
  if (reason) throw new Refusal(403, "blocked_url", reason);
  const held = {
    name: BROWSER,
    idleMs: browserLimits.browserIdleMs,
    signal,
    open: () => connect(session, endpoint, signal),
  };
  if (!(await useHeld(session, held, async (tabs) => tabs.isConnected))) await release(session, BROWSER);
  return useHeld(session, held, async (tabs) => {
    const nonce = session.host.uuid();
    const timeoutMs = (args.timeoutMs || browserLimits.browserActionMs) + (args.timeMs ?? 0) + GRACE_MS;
    try {
      return show(
        await withTimeout(session.host, timeoutMs, () => ACTIONS[action](tabs, args)),
        tabs.notes.take(),
        args.maxChars,
        nonce,
      );
    } catch (error) {
      if (error instanceof Refusal) throw error;
      return { ...show({ text: messageOf(error) }, tabs.notes.take(), undefined, nonce), isError: true };
    }
  });
}

function show(
  { tab, text = "", image }: Outcome,
  notes: string[],
  maxChars: number | undefined,
  nonce: string,
): ToolResult {
  const kept = text.slice(0, wholeCharacters(text, Math.min(maxChars || Infinity, limits.pageChars)));
  const url = tab && !tab.page.isClosed() ? tab.page.url().slice(0, limits.urlChars) : undefined;
  const lines = [
    tab && `Tab ${tab.id}${url ? "" : " is closed."}`,
    kept.length < text.length && `Cut after ${kept.length} characters. Narrow it with query, interactive or selector.`,
    (url || kept) && markUntrusted([url && `URL: ${url}`, ...notes, kept].filter(Boolean).join("\n"), nonce),
  ];
  const { parts } = textResult(lines.filter(Boolean).join("\n"));
  const details = { targetId: tab?.id, url, text: kept, notes };
  return { parts: image ? [...parts, image] : parts, isError: false, details };
}

async function listTabs(tabs: Tabs): Promise<Outcome> {
  const lines = tabs.list().map((tab) => `${tab.id} ${tab.page.url().slice(0, 500)}`);
  return { text: lines.join("\n") || "No tab is open." };
}

async function open(tabs: Tabs, args: BrowserArguments): Promise<Outcome> {
  const tab = await tabs.open();
  try {
    return { tab, ...(await navigate(tab, args)) };
  } catch (error) {
    await tab.page.close();
    throw error;
  }
}

async function navigate(tab: Tab, args: BrowserArguments): Promise<Outcome> {
  const response = await tab.page.goto(required(args.url, "url"), {
    timeout: args.timeoutMs || browserLimits.browserActionMs,
  });
  const { text } = await snapshot(tab, args);
  return { text: response && response.status() >= 400 ? `HTTP ${response.status()}\n${text}` : text };
}

async function snapshot(tab: Tab, { interactive = false, query = "" }: BrowserArguments): Promise<{ text: string }> {
  const words = query.toLowerCase().split(/\s+/);
  const lines = (await tab.snapshot(interactive)).filter((line) =>
    words.every((it) => line.toLowerCase().includes(it)),
  );
  return { text: [`Title: ${await tab.page.title()}`, ...lines].join("\n") };
}

async function screenshot(tab: Tab, args: BrowserArguments): Promise<Outcome> {
  const { type = "png", fullPage = false } = args;
  const base64 =
    args.ref || args.selector
      ? await (await tab.element(args)).screenshot({ type, encoding: "base64" })
      : await tab.page.screenshot({ type, encoding: "base64", ...(fullPage && { clip: await wholePage(tab) }) });
  if (base64.length * 0.75 > limits.imageBytes)
    throw new Refusal(413, "too_large", `The screenshot is over ${limits.imageBytes} bytes. Take a part, or use jpeg.`);
  return { image: { type: "image", mediaType: `image/${type}`, base64 } };
}

async function wholePage({ page }: Tab): Promise<{ x: number; y: number; width: number; height: number }> {
  const size = await page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]");
  const [width = 1, height = 1] = (size as number[]).map((pixels) => Math.min(pixels, browserLimits.screenshotPixels));
  return { x: 0, y: 0, width, height };
}
