import type { Extension } from "../../extension.ts";
import { clock } from "./clock.ts";
import config from "./config.ts";
import { erasure } from "./erasure.ts";
import { jobs } from "./jobs.ts";
import { cronRoutes } from "./routes.ts";
import { runner } from "./session.ts";
import { cronTool } from "./tool.ts";

const extension: Extension = {
  name: "cron",
  config,
  tools: [cronTool],
  routes: [cronRoutes],
  session: runner,
  tenant: [...jobs, ...clock, ...erasure],
};

export default extension;
