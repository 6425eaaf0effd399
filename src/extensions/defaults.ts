import type { Extension } from "../extension.ts";
import acp from "./acp/index.ts";
import audit from "./audit/index.ts";
import browser from "./browser/index.ts";
import capCallbacks from "./cap-callbacks/index.ts";
import channels from "./channels/index.ts";
import cron from "./cron/index.ts";
import erasure from "./erasure/index.ts";
import files from "./files/index.ts";
import httpTools from "./http-tools/index.ts";
import mcp from "./mcp/index.ts";
import mcpServer from "./mcp-server/index.ts";
import memory from "./memory/index.ts";
import metrics from "./metrics/index.ts";
import responses from "./responses/index.ts";
import runners from "./runners/index.ts";
import skills from "./skills/index.ts";
import traces from "./traces/index.ts";
import web from "./web/index.ts";
import workflows from "./workflows/index.ts";

/** The extensions of the built-in Worker. */
export const defaultExtensions: readonly Extension[] = [
  web,
  files,
  browser,
  mcp,
  httpTools,
  channels,
  cron,
  acp,
  mcpServer,
  responses,
  runners,
  skills,
  audit,
  workflows,
  capCallbacks,
  metrics,
  traces,
  memory,
  erasure,
];
