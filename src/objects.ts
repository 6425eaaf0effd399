import { acpFeature } from "./acp/feature.ts";
import { agentFeature } from "./agent/feature.ts";
import { channelsFeature, channelsTenantFeature, gatewayFeature } from "./channels/feature.ts";
import { commandsFeature } from "./commands/feature.ts";
import { cronFeature, cronTenantFeature } from "./cron/feature.ts";
import { laneFeature } from "./lane/feature.ts";
import { Actor } from "./mailbox/actor.ts";
import { combine } from "./mailbox/feature.ts";
import type { Host } from "./mailbox/host.ts";
import { Member } from "./mailbox/member.ts";
import { upkeep } from "./mailbox/upkeep.ts";
import { mcpServerFeature } from "./mcp/feature.ts";
import { callModel } from "./models/call.ts";
import { oversightFeature, oversightTenantFeature } from "./oversight/feature.ts";
import { registryFeature } from "./registry/feature.ts";
import { repeats } from "./session/repeats.ts";
import { type CallModel, Session } from "./session/session.ts";
import { sessionToolsFeature } from "./session-tools/feature.ts";
import { subagentsFeature } from "./subagents/feature.ts";
import { tenantFeature, tenantSessionFeature } from "./tenant/feature.ts";
import { Tenant } from "./tenant/tenant.ts";
import { workToolsFeature } from "./tools/feature.ts";
import { watchingFeature, watchingTenantFeature } from "./watching/feature.ts";
import { workspaceFeature } from "./workspace/feature.ts";

// Which features make up each kind of object. Hooks run in this order.
const session = combine<Session>(
  upkeep,
  repeats,
  agentFeature,
  workToolsFeature,
  oversightFeature,
  subagentsFeature,
  sessionToolsFeature,
  commandsFeature,
  channelsFeature,
  // A job adds its lists of tools to a spawn before ACP looks for them.
  cronFeature,
  acpFeature,
  mcpServerFeature,
  watchingFeature,
  tenantSessionFeature,
);
const tenant = combine(
  upkeep,
  repeats,
  tenantFeature,
  channelsTenantFeature,
  cronTenantFeature,
  oversightTenantFeature,
  watchingTenantFeature,
);
const lane = combine<Member>(upkeep, laneFeature);
const registry = combine(upkeep, registryFeature);
const workspace = combine<Member>(upkeep, workspaceFeature);
const gateway = combine<Member>(upkeep, gatewayFeature);

export const createSession = (host: Host, model: CallModel = callModel): Session => new Session(host, session, model);
export const createTenant = (host: Host): Actor => new Tenant(host, tenant);
export const createLane = (host: Host): Member => new Member(host, lane);
export const createRegistry = (host: Host): Actor => new Actor(host, registry);
export const createWorkspace = (host: Host): Member => new Member(host, workspace);
export const createGateway = (host: Host): Member => new Member(host, gateway);
