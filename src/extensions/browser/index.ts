import type { Extension } from "../../extension.ts";
import config from "./config.ts";
import { browserTool } from "./tool.ts";

const extension: Extension = {
  name: "browser",
  config,
  tools: [browserTool],
};

export default extension;
