import { dirname, join, resolve } from "node:path";
import { defineCommand, required, UsageError } from "../../../../cli/command.ts";
import { findService, stateFolderOf } from "../../../../cli/connect.ts";
import { interruption } from "../../../../cli/interrupt.ts";
import { RUNNER_NAME_RULE, runnerName } from "../../../../config/sections/exec.ts";

export default defineCommand({
  summary: "Run agents' commands, MCP servers and harnesses on this machine",
  usage: "covey runner --name <name> [--config runner.json5] [--no-sandbox]",
  options: {
    name: { type: "string", description: "The runner's name, which its key must have too" },
    config: { type: "string", description: "The file with this machine's limits and programs" },
    "no-sandbox": { type: "boolean", description: "Run commands with all the rights of this user" },
  },
  mostArgs: 0,
  async run({ flags }) {
    const name = required(flags.name, "--name");
    if (!runnerName.safeParse(name).success) throw new UsageError(`A runner's name ${RUNNER_NAME_RULE}.`);
    const url = findService(flags).url.replace(/\/+$/, "");
    const key = (flags.key ?? process.env.COVEY_KEY)?.trim();
    if (!key) throw new UsageError(`Set COVEY_KEY to the key from: covey keys create --scope runner --name ${name}`);
    const [{ readRunnerConfig }, { checkSandbox }, { Runner }, { lockFolder }, { logLine: log }] = await Promise.all([
      import("../config.ts"),
      import("../sandbox/launch.ts"),
      import("../runner.ts"),
      import("../../../../cli/local/claim.ts"),
      import("../../../../cli/programs/program.ts"),
    ]);
    const config = await readRunnerConfig(flags.config);
    const { settings } = config;
    if (flags["no-sandbox"]) settings.sandbox = false;
    if (!settings.sandbox)
      log("Commands run without a sandbox: they can read your files and this key, and reach any host.");
    const stateFolder = resolve(stateFolderOf(flags));
    const privateFolders = [stateFolder, process.cwd(), resolve(dirname(flags.config ?? "."))];
    await checkSandbox(settings, privateFolders);
    const folder = join(stateFolder, "runners", name);
    const lock = lockFolder(folder);
    if (!lock) throw new Error(`Another runner is using ${folder}. Stop it, or choose another folder with --state.`);
    const runner = new Runner({ name, folder, privateFolders, config, place: () => ({ url, key }), log });
    await runner.run(interruption()).finally(() => lock.close());
  },
});
