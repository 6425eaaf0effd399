import { once } from "node:events";
import { existsSync, unwatchFile, watchFile } from "node:fs";
import { resolve } from "node:path";
import { DEMO_MODEL } from "../../models/defaults.ts";
import { messageOf } from "../../refusal.ts";
import type { Context } from "../command.ts";
import { interruption } from "../interrupt.ts";
import { checkPortIsFree, claimStateFolder } from "./claim.ts";
import { shedMemory } from "./memory.ts";
import { offerPauses } from "./pause.ts";
import { type Loaded, log, type Service, startService } from "./service.ts";
import { DEFAULT_CONFIG_PATH, type SettingsSource } from "./settings.ts";
import { announceService } from "./state.ts";

const WATCH_INTERVAL_MS = 250;

interface Options {
  stateFolder: string;
  port: number;
  source: SettingsSource;
  print: Context["print"];
}

/** Serves until the process is told to end. */
export async function runDev({ stateFolder, port, source, print }: Options): Promise<void> {
  const release = await claimStateFolder(stateFolder);
  await checkPortIsFree(port, "127.0.0.1");
  const service = await startService({ stateFolder, port, source });
  const interrupted = interruption();
  const { url, adminKey, loaded } = service;
  const pause = await offerPauses(service);
  const path = source.path ?? DEFAULT_CONFIG_PATH;
  const announce = ({ key }: Loaded): void =>
    announceService(stateFolder, { pid: process.pid, url, key, adminKey, pause, configPath: resolve(path) });

  let reloading = Promise.resolve();
  // Polling the path, unlike watching the file, also sees a file that an editor replaces or that appears later.
  watchFile(path, { interval: WATCH_INTERVAL_MS }, () => {
    if (existsSync(path)) reloading = reloading.then(() => reload(service, path, announce));
  });
  announce(loaded);
  print({ url, ...loaded }, welcome(url, loaded));
  shedMemory();

  await once(interrupted, "abort");
  unwatchFile(path);
  await reloading;
  await service.close();
  release();
}

async function reload(service: Service, path: string, announce: (loaded: Loaded) => void): Promise<void> {
  try {
    const loaded = await service.reload();
    announce(loaded);
    log(`Loaded ${path} as version ${loaded.version}, on ${loaded.model}.`);
  } catch (error) {
    log(`${messageOf(error)}\nThe last good config stays in use.`);
  }
}

function welcome(url: string, { key, model }: Loaded): string {
  const request = { model: "covey", messages: [{ role: "user", content: "Name a river, a mountain and a desert." }] };
  const note = model === DEMO_MODEL ? " (a scripted stand-in: set a provider's key, or pass --model)" : "";
  return `Covey is ready.

  URL      ${url}
  Console  ${url}/console
  Key      ${key}
  Model    ${model}${note}

Try it:

  curl ${url}/v1/chat/completions \\
    -H 'Authorization: Bearer ${key.replaceAll("'", "'\\''")}' \\
    -H 'Content-Type: application/json' \\
    -d '${JSON.stringify(request)}'
`;
}
