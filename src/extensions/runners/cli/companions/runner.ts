import { existsSync } from "node:fs";
import type { StartCompanion } from "../../../../cli/companion.ts";
import { LOCAL_RUNNER, namedRunners } from "../../../../config/runners.ts";
import { localFolder } from "../local/plan.ts";
import type { LocalRunner } from "../local/supervisor.ts";

/** Keeps the runner `local` going while the config file names it. Only that file reaches a companion. */
const startRunnerCompanion: StartCompanion = (host) => {
  let local: LocalRunner | undefined;
  let working: Promise<unknown> = Promise.resolve();
  return {
    configure(loaded) {
      const done = working.then(async () => {
        const isWanted = namedRunners(loaded.config).includes(LOCAL_RUNNER);
        // A service that crashed may have left one running.
        if (!isWanted && !existsSync(localFolder(host.stateFolder))) return;
        local ??= new (await import("../local/supervisor.ts")).LocalRunner(host);
        await (isWanted ? local.start(loaded) : local.stop());
      });
      working = done.catch(() => {});
      return done;
    },
    close: () => working.then(() => local?.stop()),
  };
};

export default startRunnerCompanion;
