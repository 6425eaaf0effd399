import { chromium } from "playwright-core";
import { findChromium } from "../../src/extensions/browser/cli/chromium.ts";

export const launchBrowser = () => chromium.launch({ executablePath: findChromium() });

/** A new profile with the console open at `place`. `faults` gathers exceptions, broken policy and outside requests. */
export async function openConsole(browser, { url }, place = "", options = {}) {
  const profile = await browser.newContext({
    viewport: { width: 1440, height: 900 },
    reducedMotion: "reduce",
    ...options,
  });
  return openWindow(profile, url, place);
}

/** A further window of a profile. They share their connections, as a person's do. */
export async function openWindow(profile, url, place) {
  const page = await profile.newPage();
  page.setDefaultTimeout(Number(process.env.COVEY_TEST_PATIENCE_MS ?? 60_000));
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on(
    "request",
    (request) =>
      request
        .url()
        .replace(/^blob:/, "")
        .startsWith(url) || faults.push(request.url()),
  );
  page.on("console", (message) => /Content Security|Trusted/i.test(message.text()) && faults.push(message.text()));
  await page.goto(`${url}/console${place}`);

  const button = (name) => page.getByRole("button", { name, exact: true });
  const field = (name) => page.getByRole("textbox", { name, exact: true });
  async function type(name, text) {
    await field(name).fill(text);
    await field(name).press("Enter");
  }
  return {
    page,
    faults,
    button,
    field,
    type,
    /** The timeline's row of this name, once it has this status. */
    row: (name, status = "") =>
      page
        .locator(`[role=treeitem]:has(.name[title="${name}"])`)
        .filter({ has: page.locator(".status", { hasText: status }) }),
    region: (name) => page.getByRole("region", { name, exact: true }),
    link: (name) => page.getByRole("link", { name, exact: true }),
    approval: (tool) => page.getByRole("article", { name: `Approval of ${tool}` }),
    async signIn(key) {
      await type("Key", key);
      await page.locator(".sidebar").waitFor({ state: "attached" });
    },
  };
}
