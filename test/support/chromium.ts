import { findChromium } from "../../src/extensions/browser/cli/chromium.ts";

/** For `skipIf`. Under CI it throws instead, so that a run without the browser's tests cannot pass. */
export function lacksChromium(): boolean {
  if (findChromium()) return false;
  if (process.env.CI) throw new Error("These tests need chromium on the PATH, and CI may not skip them.");
  console.warn("Skipping tests that need chromium on the PATH.");
  return true;
}
