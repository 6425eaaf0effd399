import type { Extension } from "../../extension.ts";
import config from "./config.ts";
import { discoverMcpTools } from "./tools.ts";

const extension: Extension = {
  name: "mcp",
  config,
  toolSource: discoverMcpTools,
};

export default extension;
