import type { Actor } from "../src/actor/actor.ts";
import type { ObjectKind } from "../src/actor/address.ts";
import type { Host } from "../src/actor/host.ts";
import type { Env } from "../src/env.ts";
import { ActorObject } from "./base.ts";

type ObjectClass = new (ctx: DurableObjectState, env: Env) => DurableObject;

/** The names are those of the migration `v1` in every project's `wrangler.toml`. */
export type ObjectClasses = Record<
  "Session" | "LaneCoordinator" | "Tenant" | "Registry" | "Workspace" | "DiscordGateway",
  ObjectClass
>;

/** @internal One Durable Object class for each kind of actor. */
export function defineClasses(actors: Record<ObjectKind, (host: Host) => Actor>): ObjectClasses {
  const classOf = (kind: ObjectKind): ObjectClass =>
    class extends ActorObject {
      constructor(ctx: DurableObjectState, env: Env) {
        super(ctx, env, actors[kind]);
      }
    };
  return {
    Session: classOf("session"),
    LaneCoordinator: classOf("lane"),
    Tenant: classOf("tenant"),
    Registry: classOf("registry"),
    Workspace: classOf("workspace"),
    DiscordGateway: classOf("gateway"),
  };
}
