import { join } from "node:path";
import { withCompute } from "./local/compute/server.ts";
import { localKeys } from "./local/state.ts";
import { type RunningWorker, startWorker } from "./local/workerd.ts";

/** As in wrangler.toml. */
export const OBJECTS: Record<string, string> = {
  SESSION: "Session",
  LANE: "LaneCoordinator",
  TENANT: "Tenant",
  REGISTRY: "Registry",
  WORKSPACE: "Workspace",
  GATEWAY: "DiscordGateway",
};

export const LOCAL_ENTRY: string = join(import.meta.dirname, "local/entry.js");

interface RuntimeOptions {
  stateFolder: string;
  /** 0 picks a free port. */
  port: number;
  /** The Worker's variables, over the local defaults. `undefined` leaves one unset. */
  variables?: Record<string, string | undefined>;
  onLog: (line: string) => void;
  /** A module that stands in for the Worker's own, and wraps it. */
  entry?: string;
  /** An application's own Worker, in place of the built-in one. */
  worker?: string;
}

export interface Runtime extends RunningWorker {
  adminKey: string;
}

/** Runs Covey on this machine, with all its data under the state folder. */
export async function startRuntime(options: RuntimeOptions): Promise<Runtime> {
  const { stateFolder, port, variables, onLog, entry = LOCAL_ENTRY } = options;
  const { adminKey, masterKey } = localKeys(stateFolder);
  const chosen = {
    COVEY_DEV: "true",
    COVEY_ADMIN_KEY: adminKey,
    COVEY_MASTER_KEY: masterKey,
    ...variables,
  };
  const worker = await withCompute((compute) =>
    startWorker({
      entry,
      worker: options.worker,
      objects: OBJECTS,
      variables: Object.fromEntries(
        Object.entries({ ...compute, ...chosen }).filter(([, value]) => value !== undefined),
      ),
      storageFolder: join(stateFolder, "objects"),
      port,
      onLog,
    }),
  );
  return { ...worker, adminKey: chosen.COVEY_ADMIN_KEY };
}
