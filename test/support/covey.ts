import { Client } from "../../src/cli/client.ts";
import { localKeys } from "../../src/cli/local/state.ts";
import { startRuntime } from "../../src/cli/runtime.ts";
import { addTenant, configText, tenantHelpers } from "./api.ts";
import { makeFolder, removeFolder } from "./folders.ts";

interface Options {
  config?: object | string;
  secrets?: Record<string, string>;
  /** The Worker's variables. `undefined` leaves one unset. */
  env?: Record<string, string | undefined>;
  /** False runs the Worker under a deployment's rules. */
  dev?: boolean;
  /** The path of a Worker to run in place of the built-in one. */
  entry?: string;
}

/** The real Worker in workerd, on a free port and a new state folder, with the tenant `default`. */
export async function startCovey({ config = {}, secrets, env, dev = true, entry }: Options = {}) {
  const stateFolder = makeFolder();
  const logs: string[] = [];
  const onLog = (line: string) => {
    logs.push(line);
    if (process.env.COVEY_TEST_LOG) console.error(line);
  };
  const start = (port: number, changes: Options = {}) => {
    const variables = { COVEY_DEV: dev ? "true" : undefined, ...env, ...changes.env };
    return startRuntime({ stateFolder, port, onLog, variables, entry: "entry" in changes ? changes.entry : entry });
  };

  let runtime = await start(0);
  const { url, adminKey } = runtime;
  const close = async () => {
    await runtime.close();
    removeFolder(stateFolder);
  };
  const addDefault = async () => {
    if (!dev) return addTenant(runtime, config, { id: "default", secrets });
    const key = localKeys(stateFolder).tenantKey;
    await new Client(url, adminKey).put("/admin/tenants/default", { config: configText(config), secrets, key });
    return tenantHelpers(url, "default", key, adminKey);
  };
  const tenant = await addDefault().catch(async (cause) => {
    await close();
    throw new Error(`The default tenant was not made: ${cause.message}\n${logs.join("\n")}`, { cause });
  });

  return {
    ...tenant,
    stateFolder,
    logs,
    tenant: (itsConfig?: object | string, options = {}) => addTenant(runtime, itsConfig, options),
    /** Kills workerd without warning, and starts it again on the same port and state. */
    async restart(changes: Options = {}) {
      await runtime.close();
      runtime = await start(Number(new URL(url).port), changes);
    },
    close,
  };
}
