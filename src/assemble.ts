import { Actor } from "./actor/actor.ts";
import type { ObjectKind } from "./actor/address.ts";
import { ConfiguredActor } from "./actor/configured-actor.ts";
import { combine } from "./actor/handlers.ts";
import type { Host } from "./actor/host.ts";
import { maintenance } from "./actor/maintenance.ts";
import { repeats } from "./actor/repeats.ts";
import type { ConfigPart } from "./config/part.ts";
import type { Extension } from "./extension.ts";
import type { Router } from "./http/kit.ts";
import { callModel } from "./models/call.ts";
import { laneHandlers } from "./objects/lane/index.ts";
import { registryHandlers } from "./objects/registry/index.ts";
import type { Command } from "./objects/session/commands/command.ts";
import { helpCommand } from "./objects/session/commands/session.ts";
import { coreCommands, coreTools, sessionHandlers } from "./objects/session/index.ts";
import { type CallModel, Session } from "./objects/session/session.ts";
import type { Tool } from "./objects/session/tools/tool.ts";
import { tenantHandlers } from "./objects/tenant/index.ts";
import { Tenant } from "./objects/tenant/tenant.ts";
import { workspaceHandlers } from "./objects/workspace/index.ts";
import { canonicalName } from "./text/tool-names.ts";
/** The core with some extensions. */
export interface Assembly {
  /** Makes the actor of each kind of object. */
  actors: Record<ObjectKind, (host: Host, model?: CallModel) => Actor>;
  tools: readonly Tool[];
  commands: readonly Command[];
  routes: readonly Router[];
  config: readonly ConfigPart[];
}

export function assemble(extensions: readonly Extension[]): Assembly {
  const all = <Key extends keyof Extension>(key: Key): NonNullable<Extension[Key]>[] =>
    extensions.map((extension) => extension[key]).filter((part) => part !== undefined && part !== null);
  const parts = {
    tools: [...coreTools, ...all("tools").flat()],
    toolSources: all("toolSource"),
    commands: [...coreCommands, ...all("commands").flat(), helpCommand],
    runtimes: all("runtime"),
    chat: all("chat")[0],
    files: all("files")[0],
    dialProgram: all("dialProgram")[0],
  };
  assertUnique(
    "extension",
    extensions.map(({ name }) => name),
  );
  assertUnique(
    "tool",
    parts.tools.map(({ name }) => canonicalName(name)),
  );
  assertUnique(
    "command",
    parts.commands.flatMap(({ names }) => names),
  );
  const config = all("config");
  const session = combine(maintenance, repeats, sessionHandlers, ...all("session"));
  const tenant = combine(maintenance, repeats, tenantHandlers, ...all("tenant"));
  const lane = combine(maintenance, laneHandlers);
  const registry = combine(maintenance, registryHandlers, ...all("registry"));
  const workspace = combine(maintenance, workspaceHandlers, ...all("workspace"));
  const gateway = combine(maintenance, ...all("gateway"));
  return {
    actors: {
      session: (host, model = callModel) => new Session(host, session, { ...parts, callModel: model }),
      tenant: (host) => new Tenant(host, tenant, config),
      lane: (host) => new ConfiguredActor(host, lane),
      registry: (host) => new Actor(host, registry),
      workspace: (host) => new ConfiguredActor(host, workspace),
      gateway: (host) => new ConfiguredActor(host, gateway),
    },
    tools: parts.tools,
    commands: parts.commands,
    routes: all("routes").flat(),
    config,
  };
}

function assertUnique(kind: string, names: string[]): void {
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new Error(`There is already a ${kind} named "${repeated}".`);
}
