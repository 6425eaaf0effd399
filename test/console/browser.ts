import { chromium } from "playwright-core";
import { findChromium } from "../../src/extensions/browser/cli/chromium.ts";

export const launchBrowser = () => chromium.launch({ executablePath: findChromium() });

/** A new profile with the console open at `place`. `faults` gathers exceptions, broken policy and outside requests. */
export async function openConsole(browser, { url }, place = "", options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, reducedMotion: "reduce", ...options });
  page.setDefaultTimeout(Number(process.env.COVEY_TEST_PATIENCE_MS ?? 60_000));
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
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
    /** The timeline's row whose accessible name is `<name>: <status>`. */
    row: (name, status = "") => page.locator(`[role=treeitem][aria-label^="${name}: ${status}"]`),
    region: (name) => page.getByRole("region", { name, exact: true }),
    async signIn(key) {
      await type("Key", key);
      await page.locator("nav").waitFor({ state: "attached" });
    },
  };
}
