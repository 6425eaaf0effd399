import { once } from "node:events";
import { join } from "node:path";
import type { LogFields, LogLevel } from "../../log.ts";
import type { Context } from "../command.ts";
import { printable } from "../format.ts";
import { interruption } from "../interrupt.ts";
import { LOCAL_ENTRY, OBJECTS } from "../runtime.ts";
import { checkPortIsFree, claimStateFolder } from "./claim.ts";
import { withCompute } from "./compute/server.ts";
import { assertRoom, watchDisk } from "./disk.ts";
import { shedMemory } from "./memory.ts";
import { offerPauses } from "./pause.ts";
import { announceService, keptKeys } from "./state.ts";
import { startWorker } from "./workerd.ts";

/** Under the ten seconds after which Docker kills what it has asked to stop. */
const GRACE_MS = 8000;

const REQUIRED_KEYS = ["COVEY_ADMIN_KEY", "COVEY_MASTER_KEY"];
/** The command line's own, and those that would lift a deployment's rules. */
const WITHHELD = ["COVEY_URL", "COVEY_KEY", "COVEY_STATE", "COVEY_DEV", "COVEY_HOLD_UNTIL_MS"];
/** Where this machine reaches a service that listens on all of its addresses. */
const LOOPBACK_OF: Record<string, string> = { "0.0.0.0": "127.0.0.1", "[::]": "[::1]" };

interface Options {
  stateFolder: string;
  host: string;
  port: number;
  worker: string | undefined;
  /** Further variables of the environment that the Worker gets. */
  passed: string[];
  print: Context["print"];
}

/** Runs Covey under a deployment's rules, until the process is told to end. */
export async function serve({ stateFolder, host, port, worker: file, passed, print }: Options): Promise<void> {
  const variables = variablesFor(passed);
  const release = await claimStateFolder(stateFolder);
  assertRoom(stateFolder);
  await checkPortIsFree(port, host);
  warnOfOtherMasterKey(stateFolder, variables);
  const worker = await withCompute((compute) =>
    startWorker({
      entry: LOCAL_ENTRY,
      worker: file,
      objects: OBJECTS,
      variables: { ...variables, ...compute },
      storageFolder: join(stateFolder, "objects"),
      host,
      port,
      isPublicOnly: true,
      isDetached: true,
      onLog: (line) => console.error(printable(line)),
    }),
  );
  const interrupted = interruption();
  try {
    const url = new URL(worker.url);
    url.hostname = LOOPBACK_OF[url.hostname] ?? url.hostname;
    announceService(stateFolder, { pid: process.pid, url: url.origin, pause: await offerPauses(worker) });
    print({ url: worker.url }, `Covey is ready at ${worker.url}\n\n  Console  ${url.origin}/console\n`);
    shedMemory();
    const watch = { folder: join(stateFolder, "objects"), worker, host, port: Number(url.port || 80), log };
    await Promise.race([once(interrupted, "abort"), watchDisk(watch, interrupted)]);
  } finally {
    log("info", "service.stopping", {});
    await worker.close(GRACE_MS);
    release();
  }
}

function log(level: LogLevel, event: string, fields: LogFields): void {
  console.error(JSON.stringify({ level, event, ...fields }));
}

function variablesFor(passed: string[]): Record<string, string> {
  const missing = REQUIRED_KEYS.filter((name) => !process.env[name]);
  if (missing.length > 0) {
    throw new Error(`Set ${missing.join(" and ")} in the environment. To make a key: openssl rand -hex 32`);
  }
  const unset = passed.find((name) => process.env[name] === undefined);
  if (unset !== undefined) throw new Error(`--var takes the name of a variable that is set, and one of them is not.`);
  const isWanted = (name: string, value = ""): boolean =>
    name.startsWith("COVEY_") ? value !== "" && !WITHHELD.includes(name) : passed.includes(name);
  const chosen = Object.entries(process.env).filter(([name, value]) => isWanted(name, value));
  return { ...Object.fromEntries(chosen), COVEY_SELF_HOSTED: "true" };
}

function warnOfOtherMasterKey(stateFolder: string, variables: Record<string, string>): void {
  const kept = keptKeys(stateFolder)?.masterKey;
  if (!kept || [variables.COVEY_MASTER_KEY, variables.COVEY_PREVIOUS_MASTER_KEY].includes(kept)) return;
  const advice =
    "Secrets that covey dev stored open only with the masterKey in this file. " +
    "Set it as COVEY_PREVIOUS_MASTER_KEY, run covey tenants reseal, and delete the file.";
  log("warn", "master_key.differs", { file: join(stateFolder, "keys.json"), advice });
}
