import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { CompanionHost, LoadedTenant } from "../../../../cli/companion.ts";
import { lockFolder } from "../../../../cli/local/claim.ts";
import { readJson, writePrivately } from "../../../../cli/local/state.ts";
import { isTable, parseDocument, type Table, tablesAt } from "../../../../config/document.ts";
import { LOCAL_RUNNER } from "../../../../config/runners.ts";
import { limits } from "../../../../limits/index.ts";
import { messageOf } from "../../../../refusal.ts";
import { DEFAULT_PATH, parseRunnerConfig, readDocument } from "../config.ts";
import { checkSandbox } from "../sandbox/launch.ts";
import { LOG, localFolder, PLAN, type Plan } from "./plan.ts";

const LOOK_MS = 2000;

/** `runner.json5` beside the config file, with that file's own stdio servers. */
function documentOf({ text, configFolder }: LoadedTenant): Table {
  const own = readDocument(join(configFolder, DEFAULT_PATH));
  if (!isTable(own)) throw new Error(`${DEFAULT_PATH} must be an object.`);
  const servers = tablesAt(parseDocument(text) as Table, ["mcp", "servers"])
    .filter(
      ([, { command, url, enabled, runner = LOCAL_RUNNER }]) =>
        command && !url && enabled !== false && runner === LOCAL_RUNNER,
    )
    .map(([name, { command, args, cwd, env }]) => [name, { command, args, cwd, env }]);
  if (servers.length === 0) return own;
  return { ...own, mcpServers: { ...Object.fromEntries(servers), ...(own.mcpServers as Table | undefined) } };
}

/** Starts the process of the runner `local`, or takes over the one that an earlier `covey dev` left. */
export class LocalRunner {
  readonly #host: CompanionHost;
  readonly #folder: string;
  #looking: NodeJS.Timeout | undefined;
  #hasChild = false;

  constructor(host: CompanionHost) {
    this.#host = host;
    this.#folder = localFolder(host.stateFolder);
  }

  async start(loaded: LoadedTenant): Promise<void> {
    try {
      const { client } = loaded;
      const configFolder = resolve(loaded.configFolder);
      const privateFolders = [resolve(this.#host.stateFolder), configFolder, process.cwd()];
      const document = documentOf(loaded);
      await checkSandbox((await parseRunnerConfig(document, configFolder)).settings, privateFolders);
      const kept = readJson<Plan>(this.#folder, PLAN);
      const isGood = kept && (await client.list<{ id: string }>("/v1/keys")).some(({ id }) => id === kept.keyId);
      const { id: keyId, key } = isGood
        ? { id: kept.keyId, key: kept.key }
        : await client.post<{ id: string; key: string }>("/v1/keys", { scope: "runner", name: LOCAL_RUNNER });
      const plan: Plan = { url: client.url, key, keyId, document, configFolder, privateFolders };
      writePrivately(this.#folder, PLAN, plan);
    } catch (error) {
      throw new Error(`The runner local was not set up. ${messageOf(error)}`);
    }
    this.#ensureRunning();
    this.#looking ??= setInterval(() => this.#ensureRunning(), LOOK_MS).unref();
  }

  /** The plan stays, so that the next start finds its key. */
  async stop(): Promise<void> {
    clearInterval(this.#looking);
    this.#looking = undefined;
    const plan = readJson<Plan>(this.#folder, PLAN);
    if (!plan) return;
    writePrivately(this.#folder, PLAN, { ...plan, document: {}, isOver: true });
    const untilMs = Date.now() + 2 * limits.closeMs;
    while ((this.#hasChild || this.#isRunning()) && Date.now() < untilMs) await sleep(20);
  }

  #isRunning(): boolean {
    const lock = lockFolder(this.#folder);
    lock?.close();
    return !lock;
  }

  #ensureRunning(): void {
    if (this.#hasChild || this.#isRunning()) return;
    const logPath = join(this.#folder, LOG);
    const log = openSync(logPath, "w", 0o600);
    const args = [
      "--disable-warning=ExperimentalWarning",
      join(import.meta.dirname, `main${extname(import.meta.filename)}`),
      this.#folder,
    ];
    const child = spawn(process.execPath, args, { detached: true, stdio: ["ignore", log, log] });
    closeSync(log);
    child.unref();
    this.#hasChild = true;
    child.on("exit", (code) => {
      this.#hasChild = false;
      if (code !== 1) return;
      clearInterval(this.#looking);
      this.#looking = undefined;
      this.#host.log(`The runner local has failed: see ${logPath}. Saving the config file starts it again.`);
    });
  }
}
