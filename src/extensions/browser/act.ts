import type { ElementHandle, KeyInput } from "@cloudflare/puppeteer";
import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";
import type { Act } from "./arguments.ts";
import { browserLimits } from "./limits.ts";
import type { Tab } from "./tab.ts";

// The Worker's types have no DOM, so the code for pages is text.
const SELECT = `(element, wanted) => {
  const options = wanted.map((it) => [...element.options].find((option) => [option.value, option.label].includes(it)));
  if (options.includes(undefined)) throw new Error("No such option: " + wanted[options.indexOf(undefined)]);
  for (const option of element.options) option.selected = options.includes(option);
  for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
}`;
/** Dates, colours and sliders take no typed text. The prototype's setter is the one that frameworks notice. */
const SET_VALUE = `(element, value) => {
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(element, value);
  for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
}`;
const SELECT_TEXT = `(element) => {
  if (!element.matches(":read-write")) throw new Error("The element takes no text.");
  element.focus();
  element.select ? element.select() : getSelection().selectAllChildren(element);
}`;
const IS_CHECKED = `(element) => element.checked ?? element.ariaChecked === "true"`;
const KIND = `(element) => element.getAttribute("role")?.replace("switch", "checkbox").match(/^(checkbox|radio)$/)?.[0] ?? element.type ?? ""`;

const STATEMENTS = /^(const|let|var|return|if|for|while|try)\b/;

const QUIET_MS = 150;
const SETTLE_MS = 2000;

/** What each kind does, and what it has to tell. */
const KINDS: Record<NonNullable<Act["kind"]>, (tab: Tab, act: Act) => Promise<unknown>> = {
  click: async (tab, act) => (await tab.element(act)).click({ count: act.doubleClick ? 2 : 1 }),
  hover: async (tab, act) => (await tab.element(act)).hover(),
  async type(tab, act) {
    await fill(tab, await tab.element(act), act.text ?? "");
    if (act.submit) await tab.page.keyboard.press("Enter");
  },
  async fill(tab, { fields }) {
    for (const field of required(fields, "fields")) await fill(tab, await tab.element(field), String(field.value));
  },
  select: async (tab, act) => callOn(await tab.element(act), SELECT, required(act.values, "values")),
  async press({ page: { keyboard } }, { key }) {
    const keys = required(key, "key")
      .replace(/\b(ctrl|cmd)\+/gi, "Control+")
      .split(/\+(?=.)/) as KeyInput[];
    const held: KeyInput[] = [];
    try {
      for (const next of keys) await keyboard.down(next).then(() => held.unshift(next));
    } finally {
      for (const next of held) await keyboard.up(next);
    }
  },
  async wait({ page }, { text, textGone, selector, timeMs, timeoutMs }) {
    const timeout = timeoutMs || browserLimits.browserActionMs;
    const shows = (it: string): string => `document.body?.innerText.includes(${JSON.stringify(it)})`;
    if (timeMs) await scheduler.wait(timeMs);
    if (selector) await page.waitForSelector(selector, { timeout, visible: true });
    if (text) await page.waitForFunction(shows(text), { timeout, polling: 100 });
    if (textGone) await page.waitForFunction(`!${shows(textGone)}`, { timeout, polling: 100 });
  },
  async evaluate(tab, act) {
    const given = required(act.fn, "fn").trim().replace(/;$/, "");
    const source = STATEMENTS.test(given) ? `async (el) => { ${given}\n}` : given;
    const run = `async (element) => {
      const value = (${source}\n);
      return JSON.stringify(await (typeof value === "function" ? value(element) : value))?.slice(0, ${limits.pageChars});
    }`;
    const result = act.ref || act.selector ? callOn(await tab.element(act), run) : tab.page.evaluate(`(${run})()`);
    return (await result) ?? "undefined";
  },
  resize: ({ page }, { width, height }) =>
    page.setViewport({ width: required(width, "width"), height: required(height, "height") }),
  close: ({ page }) => page.close(),
};

/** Does one act, then gives the page a moment for the requests that it caused. */
export async function perform(tab: Tab, act: Act): Promise<unknown> {
  const result = await KINDS[required(act.kind, "kind")](tab, act);
  if (!["wait", "evaluate", "close"].includes(act.kind ?? ""))
    await tab.page.waitForNetworkIdle({ idleTime: QUIET_MS, timeout: SETTLE_MS }).catch(() => {});
  return result;
}

async function fill({ page: { keyboard } }: Tab, element: ElementHandle, value: string): Promise<void> {
  const kind = String(await callOn(element, KIND));
  if (kind.startsWith("select")) {
    await callOn(element, SELECT, [value]);
  } else if (kind === "checkbox" || kind === "radio") {
    if ((await callOn(element, IS_CHECKED)) !== /^(true|1|on|yes)$/i.test(value)) await element.click();
  } else if (/^(date|time|month|week|color|range)/.test(kind)) {
    await callOn(element, SET_VALUE, value);
  } else {
    await callOn(element, SELECT_TEXT);
    await (value === "" ? keyboard.press("Delete") : keyboard.sendCharacter(value));
  }
}

/** Puppeteer sends a function's source, and a Worker cannot make a function from text. */
export function callOn(element: ElementHandle, source: string, ...args: unknown[]): Promise<unknown> {
  const standIn = Object.assign((..._args: unknown[]) => {}, { toString: () => source });
  return element.evaluate(standIn, ...args);
}

export function required<T>(value: T | undefined, name: string): T {
  if (!value) throw new Refusal(400, "bad_arguments", `This action needs ${name}.`);
  return value;
}
