import type { BrowserContext, Page, Target } from "@cloudflare/puppeteer";
import { Refusal } from "../../refusal.ts";
import { browserLimits } from "./limits.ts";
import type { Notes } from "./notes.ts";
import { Tab } from "./tab.ts";

/** One session's tabs, the pop-ups that they open included. */
export class Tabs {
  readonly notes: Notes;
  readonly close: () => Promise<void>;
  readonly #context: BrowserContext;
  /** The one that was used last comes last. */
  #tabs: Tab[] = [];
  #opened = 0;

  constructor(context: BrowserContext, notes: Notes, close: () => Promise<void>) {
    this.#context = context;
    this.notes = notes;
    this.close = close;
    context.on("targetcreated", (target) => void this.#adoptPopUp(target).catch(() => {}));
  }

  get isConnected(): boolean {
    return this.#context.browser().connected;
  }

  list(): Tab[] {
    this.#tabs = this.#tabs.filter((tab) => !tab.page.isClosed());
    return this.#tabs;
  }

  async open(): Promise<Tab> {
    if (this.list().length >= browserLimits.browserTabs)
      throw new Refusal(429, "too_many_tabs", `A session may have ${browserLimits.browserTabs} tabs. Close one first.`);
    const tab = this.#tabOf(await this.#context.newPage());
    this.#tabs.push(tab);
    return tab;
  }

  /** The tab of that id, or the one that was used last. */
  async use(targetId: string | undefined): Promise<Tab> {
    const tab = this.list().findLast((it) => targetId === undefined || it.id === targetId);
    if (!tab) {
      const which = targetId ? `There is no tab ${targetId}` : "No tab is open";
      throw new Refusal(404, "not_found", `${which}. Tabs close when idle and on a restart. Use the action open.`);
    }
    this.#tabs = [...this.#tabs.filter((it) => it !== tab), tab];
    // A tab in the background draws nothing, and a click waits for it to.
    await tab.page.bringToFront();
    return tab;
  }

  async #adoptPopUp(target: Target): Promise<void> {
    const page = target.opener() && (await target.page());
    if (!page) return;
    if (this.list().length >= browserLimits.browserTabs) return page.close();
    const tab = this.#tabOf(page);
    this.#tabs.unshift(tab);
    this.notes.add(`The page opened the tab ${tab.id}.`);
  }

  #tabOf(page: Page): Tab {
    return new Tab(`t${++this.#opened}`, page, this.notes);
  }
}
