import { once } from "node:events";
import { defineCommand, UsageError, wholeNumber } from "../../../../cli/command.ts";
import { interruption } from "../../../../cli/interrupt.ts";

export default defineCommand({
  summary: "Offer this machine's ACP harnesses to a service",
  usage: "covey acp-bridge [--config acp-bridge.json5] [--port 8790] [--host 127.0.0.1]",
  options: {
    config: { type: "string", default: "acp-bridge.json5", description: "The file that names the harnesses" },
    port: { type: "string", default: "8790", description: "The port; 0 picks a free one" },
    host: { type: "string", default: "127.0.0.1", description: "The address to listen on" },
  },
  async run({ args, flags, print }) {
    if (args[0]) throw new UsageError(`Unexpected argument "${args[0]}". Harnesses are named in the config file.`);
    const port = wholeNumber(flags.port, "--port", 0, 65_535);
    const [{ readBridgeConfig }, { startBridge }] = await Promise.all([import("../config.ts"), import("../server.ts")]);
    const config = readBridgeConfig(flags.config);
    const interrupted = once(interruption(), "abort");
    const { url, close } = await startBridge(config, flags.host, port);
    const harnesses = [...config.harnesses.keys()];
    const snippet = `acp: { backends: { bridge: { url: "${url}", token: "\${COVEY_BRIDGE_TOKEN}" } } }`;
    const ready = `The bridge is ready at ${url}, with: ${harnesses.join(", ")}`;
    print({ url, harnesses }, `${ready}\nIn Covey's config: ${snippet}`);
    await interrupted;
    await close();
  },
});
