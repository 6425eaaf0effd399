import { join } from "node:path";
import { packageRoot } from "../../src/cli/paths.ts";
import { startRuntime } from "../../src/cli/runtime.ts";
import { tenantHelpers } from "../support/api.ts";

export const STORES = join(packageRoot, "test/formats/stores");
export const SECRET = "a secret in the stored fixture";
const TENANT_KEY = "the fixture's key";

/**
 * Runs the Worker on a state folder, under the keys that every fixture was written with. With `clockMs` its clock starts
 * at that time, so that what has expired or fallen due does not depend on today's date.
 */
export async function openStore(stateFolder: string, clockMs?: number) {
  const shiftMs = clockMs === undefined ? 0 : clockMs - Date.now();
  const entry = clockMs === undefined ? undefined : join(import.meta.dirname, "shifted-clock.js");
  const variables = { COVEY_MASTER_KEY: "the fixture's master key", CLOCK_SHIFT_MS: String(shiftMs) };
  const onLog = (line: string) => process.env.COVEY_TEST_LOG && console.error(line);
  const { url, adminKey, close } = await startRuntime({ stateFolder, port: 0, entry, variables, onLog });
  return { ...tenantHelpers(url, "default", TENANT_KEY, adminKey), shiftMs, close };
}
