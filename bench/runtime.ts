import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startRuntime } from "../src/cli/runtime.ts";

/** Runs `work` against a Covey on empty state, in this process. */
export async function withRuntime(work: (runtime: { url: string; adminKey: string }) => Promise<void>): Promise<void> {
  const stateFolder = mkdtempSync(join(tmpdir(), "covey-bench-"));
  const runtime = await startRuntime({ stateFolder, port: 0, variables: { COVEY_LOG: "warn" }, onLog: console.error });
  try {
    await work(runtime);
  } finally {
    await runtime.close();
    rmSync(stateFolder, { recursive: true, force: true, maxRetries: 5 });
  }
}
