import { spawn } from "node:child_process";
import { existsSync, mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome.exe"];
const ON_A_MAC = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

const FLAGS = [
  "--headless",
  "--remote-debugging-port=0",
  // Chromium exits when this pipe closes, so it does not outlive a `covey dev` that was killed.
  "--remote-debugging-pipe",
  "--no-first-run",
  "--no-default-browser-check",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-dev-shm-usage",
  "--disable-extensions",
  "--disable-gpu",
  "--disable-sync",
  "--password-store=basic",
  "--use-mock-keychain",
];

export interface Chromium {
  socketUrl: string;
  exited: Promise<void>;
  close(): Promise<void>;
}

export function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return [...NAMES.flatMap((name) => folders.map((folder) => join(folder, name))), ON_A_MAC].find(existsSync);
}

/** Starts a headless Chromium on a free port of loopback, with a new profile that is removed when it exits. */
export async function startChromium(executable: string, noSandbox: boolean): Promise<Chromium> {
  const profile = mkdtempSync(join(tmpdir(), "covey-chromium-"));
  const flags = [...FLAGS, `--user-data-dir=${profile}`, ...(noSandbox ? ["--no-sandbox"] : []), "about:blank"];
  const child = spawn(executable, flags, { stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"] });
  const exited = new Promise((resolve) => child.once("exit", resolve).once("error", resolve)).then(() =>
    rm(profile, { recursive: true, force: true, maxRetries: 10 }).catch(() => {}),
  );
  const socketUrl = await new Promise<string>((resolve, reject) => {
    let output = "";
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-4000);
      const url = /DevTools listening on (ws:\S+)\s/.exec(output)?.[1];
      if (url) resolve(url);
    });
    child.once("error", reject).once("exit", () => {
      const advice = /sandbox/i.test(output) ? " If its sandbox cannot work here, set browser.noSandbox." : "";
      reject(new Error(`${executable} did not start.${advice}\n${output.slice(-600)}`));
    });
  });
  const close = (): Promise<void> => {
    child.kill();
    return exited;
  };
  return { socketUrl, exited, close };
}
