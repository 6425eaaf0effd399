import type { Extension } from "../../extension.ts";
import { clock } from "./clock.ts";
import config from "./config.ts";
import { erasure } from "./erasure.ts";
import { heartbeatClock } from "./heartbeat/clock.ts";
import { heartbeatTurns } from "./heartbeat/session.ts";
import { jobs } from "./jobs.ts";
import { cronRoutes } from "./routes.ts";
import { runner } from "./session.ts";
import { cronTool } from "./tool.ts";

const extension: Extension = {
  name: "cron",
  config,
  tools: [cronTool],
  routes: [cronRoutes],
  session: [...runner, ...heartbeatTurns],
  tenant: [...jobs, ...clock, ...erasure, ...heartbeatClock],
};

export default extension;
