import type { Extension } from "../../extension.ts";
import config from "./config.ts";
import { webFetchTool } from "./fetch.ts";
import { webSearchTool } from "./search.ts";

const extension: Extension = {
  name: "web",
  config,
  tools: [webSearchTool, webFetchTool],
};

export default extension;
