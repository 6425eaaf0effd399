// The process of the runner `local`. Its one argument is its folder.
import { isDeepStrictEqual } from "node:util";
import { interruption } from "../../../../cli/interrupt.ts";
import { lockFolder } from "../../../../cli/local/claim.ts";
import { readJson } from "../../../../cli/local/state.ts";
import { logLine as log } from "../../../../cli/programs/program.ts";
import { LOCAL_RUNNER } from "../../../../config/runners.ts";
import { messageOf } from "../../../../refusal.ts";
import { runnerLimits } from "../../limits.ts";
import { parseRunnerConfig } from "../config.ts";
import { Runner } from "../runner.ts";
import { PLAN, type Plan } from "./plan.ts";

const LOOK_MS = 250;
/** With no service and nothing to report it ends soon. The next `covey dev` starts another. */
const IDLE_MS = 10_000;

async function serve(folder: string): Promise<void> {
  const lock = lockFolder(folder);
  let plan = readJson<Plan>(folder, PLAN) as Plan;
  if (!lock || !plan) return;
  const done = new AbortController();
  const stop = AbortSignal.any([interruption(), done.signal]);
  log(`Started as process ${process.pid}.`);
  const config = await parseRunnerConfig(plan.document, plan.configFolder);
  const { privateFolders } = plan;
  const runner = new Runner({ name: LOCAL_RUNNER, folder, privateFolders, config, place: () => plan, log });
  setInterval(async () => {
    const next = readJson<Plan>(folder, PLAN);
    const aloneMs = Date.now() - (runner.aloneSinceMs ?? Infinity);
    if (!next || next.isOver || aloneMs > (runner.isIdle ? IDLE_MS : runnerLimits.runnerCommandSeconds * 1000))
      return done.abort();
    const hasChanged = !isDeepStrictEqual(next.document, plan.document);
    plan = next;
    if (!hasChanged) return;
    await parseRunnerConfig(next.document, next.configFolder).then(
      (changed) => runner.reconfigure(changed),
      (error) => log(messageOf(error)),
    );
  }, LOOK_MS);
  await runner.run(stop).finally(() => lock.close());
}

await serve(process.argv[2] ?? "").catch((error) => {
  log(messageOf(error));
  process.exitCode = 1;
});
process.exit();
