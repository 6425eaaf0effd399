import { defineCommand, required, wholeNumber } from "../command.ts";
import { stateFolderOf } from "../connect.ts";
import { ownWorker, WORKER_OPTION } from "../project.ts";

export default defineCommand({
  summary: "Run Covey for tenants, on your own server",
  usage: "covey serve [--host 127.0.0.1] [--port 8787] [--state .covey] [--worker <file>] [--var <NAME>]",
  options: {
    host: { type: "string", default: "127.0.0.1", description: "The address to listen on; 0.0.0.0 is every one" },
    port: { type: "string", default: "8787", description: "The port; 0 picks a free one" },
    worker: WORKER_OPTION,
    var: { type: "string", multiple: true, description: "A variable of the environment to give your own Worker" },
  },
  mostArgs: 0,
  async run({ flags, print }) {
    const host = required(flags.host.replace(/^\[(.*)\]$/, "$1"), "the address after --host");
    const port = wholeNumber(flags.port, "--port", 0, 65_535);
    const worker = ownWorker(flags.worker);
    const { serve } = await import("../local/self-hosted.ts");
    await serve({ stateFolder: stateFolderOf(flags), host, port, worker, passed: flags.var ?? [], print });
  },
});
