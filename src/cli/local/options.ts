import type { Options } from "../command.ts";
import { WORKER_OPTION } from "../project.ts";

/** For the commands that start a runtime. */
export const LOCAL_OPTIONS = {
  config: { type: "string", description: "The config file (default covey.json5, if it is there)" },
  model: { type: "string", description: "The default model, as provider/model, in place of the config's" },
  worker: WORKER_OPTION,
} as const satisfies Options;
