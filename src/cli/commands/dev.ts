import { defineCommand, UsageError, wholeNumber } from "../command.ts";
import { stateFolderOf } from "../connect.ts";
import { LOCAL_OPTIONS } from "../local/options.ts";

export default defineCommand({
  summary: "Run Covey on this machine",
  usage: "covey dev [--port 8787] [--state .covey] [--config covey.json5] [--model <provider/model>] [--worker <file>]",
  options: {
    port: { type: "string", default: "8787", description: "The port on loopback; 0 picks a free one" },
    ...LOCAL_OPTIONS,
  },
  async run({ args, flags, print }) {
    if (args[0]) throw new UsageError(`Unexpected argument "${args[0]}". With npm, write: npm start -- --port 8787`);
    const port = wholeNumber(flags.port, "--port", 0, 65_535);
    const { runDev } = await import("../local/dev.ts");
    const source = { path: flags.config, model: flags.model, worker: flags.worker };
    await runDev({ stateFolder: stateFolderOf(flags), port, source, print });
  },
});
