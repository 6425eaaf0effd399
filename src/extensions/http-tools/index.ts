import type { Extension } from "../../extension.ts";
import config from "./config.ts";
import { lateResults } from "./late-results.ts";
import { toolCallRoutes } from "./routes.ts";
import { httpToolsOf } from "./tools.ts";

const extension: Extension = {
  name: "http-tools",
  config,
  toolSource: httpToolsOf,
  routes: [toolCallRoutes],
  session: lateResults,
};

export default extension;
