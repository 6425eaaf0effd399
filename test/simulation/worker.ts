import { enableCompileCache, flushCompileCache, registerHooks } from "node:module";
import { parentPort, workerData } from "node:worker_threads";
import { applyMutant } from "./mutants.ts";

const KNOWN_CONFIGS = new URL("./world/known-configs.ts", import.meta.url).href;

// Each mutant loads the code anew. The cache goes by a file's text, so it never hides a change.
enableCompileCache();
registerHooks({
  resolve(specifier, context, next) {
    const isSwapped = context.parentURL?.includes("/src/objects/") && specifier.endsWith("/config/load.ts");
    return next(isSwapped ? KNOWN_CONFIGS : specifier, context);
  },
});
const { seeds, mutant } = workerData;
if (mutant) applyMutant(mutant);
const { simulate } = await import("./simulate.ts");
flushCompileCache();
parentPort.postMessage("loaded");

// Every abort makes an error. A replay has the stacks.
Error.stackTraceLimit = 0;
for (const seed of seeds) parentPort.postMessage(await simulate(seed));
