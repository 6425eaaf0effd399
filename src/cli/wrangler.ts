import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import manifest from "../../package.json" with { type: "json" };
import { npm } from "./npm.ts";
import { cacheFolder } from "./paths.ts";

const SCRIPT = "wrangler/bin/wrangler.js";

interface Streams {
  /** Given on standard input, where no list of processes shows it. */
  input?: string;
  /** Returns the standard output in place of showing it. */
  capture?: boolean;
}

export async function wrangler(args: string[], { input, capture }: Streams = {}): Promise<string> {
  const child = spawn(process.execPath, [installedWrangler() ?? fetchWrangler(), ...args], {
    stdio: [input === undefined ? "inherit" : "pipe", capture ? "pipe" : "inherit", "inherit"],
  });
  child.stdin?.end(input);
  const [output, [code]] = await Promise.all([child.stdout ? text(child.stdout) : "", once(child, "close")]);
  if (code !== 0) throw new Error(`wrangler ${args.join(" ")} failed.`);
  return output;
}

/** A checkout has it, and a project that Covey is installed in may. */
function installedWrangler(): string | undefined {
  const folders = createRequire(import.meta.filename).resolve.paths("wrangler") ?? [];
  return folders.map((folder) => join(folder, SCRIPT)).find(existsSync);
}

function fetchWrangler(): string {
  const spec = `wrangler@${manifest.devDependencies.wrangler.replace("^", "")}`;
  const folder = join(cacheFolder, spec);
  if (!existsSync(folder)) {
    console.error(`Fetching ${spec} into ${folder}, once.`);
    mkdirSync(cacheFolder, { recursive: true });
    // An install that is cut off must not pass for a whole one.
    const draft = mkdtempSync(`${folder}-`);
    try {
      npm(["install", "--prefix=.", "--ignore-scripts", "--no-audit", "--no-fund", spec], draft);
      if (!existsSync(folder)) renameSync(draft, folder);
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }
  return join(folder, "node_modules", SCRIPT);
}
