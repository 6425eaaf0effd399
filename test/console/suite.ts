import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { afterAll, expect, onTestFinished } from "vitest";
import { modelConfig, spawn, startCovey, startModel } from "../support/index.ts";
import { launchBrowser, openConsole, openWindow } from "./browser.ts";

const AXE = createRequire(import.meta.url).resolve("axe-core/axe.min.js");

export const child = (label) => spawn(`WHO_${label}`, { label });
export const shows = (locator, text) => locator.getByText(text).first().waitFor();
export const lacks = (locator, text) => locator.getByText(text).first().waitFor({ state: "detached" });

/** One model, service and browser for all the tests of a file. A model call costs $0.02. */
export async function startSuite(start = startCovey) {
  const model = await startModel();
  const priced = [{ id: "m", contextWindow: 200_000, maxTokens: 4096, cost: { input: 10, output: 100 } }];
  const config = modelConfig(model, {
    models: { providers: { mock: { models: priced } } },
    agents: { defaults: { subagents: { maxSpawnDepth: 2, maxConcurrent: 2 } } },
    approvals: { tools: ["write"] },
  });
  const [covey, browser] = await Promise.all([start(), launchBrowser()]);
  afterAll(() => Promise.all([browser.close(), covey.close(), model.close()]));

  function watched(ui) {
    onTestFinished(async () => {
      await ui.page.context().close();
      expect(ui.faults).toEqual([]);
    });
    return ui;
  }
  return {
    model,
    config,
    covey,
    browser,
    visit: async (place, viewing) => watched(await openConsole(browser, covey, place, viewing)),
    visitBeside: async ({ page }, place) => watched(await openWindow(page.context(), covey.url, place)),
  };
}

/** The page as it stands passes axe and fits its window, wide in the light theme and at a phone's width in the dark. */
export async function expectUsable(page, name) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(readFileSync(AXE, "utf8"));
  const before = page.viewportSize();
  for (const [colorScheme, width] of [
    ["light", 1440],
    ["dark", 360],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    const faults = await page.evaluate(async () => {
      const { violations } = await window.axe.run({ preload: false, resultTypes: ["violations"] });
      const wide = [document.documentElement, ...document.querySelectorAll(".content")].filter(
        (it) => it.scrollWidth > innerWidth,
      );
      return [
        ...violations.flatMap(({ id, nodes }) => nodes.map((it) => `${id}: ${it.html} ${it.failureSummary}`)),
        ...wide.map(() => "too wide"),
      ];
    });
    const folder = process.env.COVEY_TEST_PICTURES;
    if (folder) await page.screenshot({ path: `${folder}/${name}-${colorScheme}.png` });
    expect.soft(faults, `${name}, ${colorScheme}`).toEqual([]);
  }
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize(before);
}
