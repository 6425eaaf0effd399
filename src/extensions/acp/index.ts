import type { Extension } from "../../extension.ts";
import config from "./config.ts";
import { acpHandlers, harnessRuntime } from "./session.ts";

const extension: Extension = {
  name: "acp",
  config,
  runtime: harnessRuntime,
  session: acpHandlers,
};

export default extension;
