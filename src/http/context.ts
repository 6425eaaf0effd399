import type { Context } from "hono";
import { routePath } from "hono/route";
import type { User } from "../actor/address.ts";
import type { Network } from "../actor/host.ts";
import { type Caller, OPERATOR, TOKEN_CALLER } from "../api/audit.ts";
import type { Scope } from "../api/credentials.ts";
import type { Warning } from "../api/problems.ts";
import type { ConfigPart } from "../config/part.ts";
import type { TenantSnapshot } from "../config/snapshot.ts";
import type { Env } from "../env.ts";
import { type LogFields, type LogLevel, writeLog } from "../log.ts";
import type { Command } from "../objects/session/commands/command.ts";
import type { Refusal } from "../refusal.ts";
import type { Router } from "./kit.ts";

/** What the extensions add to the Worker. */
export interface AppParts {
  routes: readonly Router[];
  /** The core's too. */
  commands: readonly Command[];
  config: readonly ConfigPart[];
}

export interface AppEnv {
  Bindings: Env;
  Variables: {
    network: Network;
    extensions: AppParts;
    /** Set by `scoped` and by `enterTenant`. */
    tenant: TenantSnapshot;
    /** The key that the request came with. The operator's has the id `operator`. */
    key: { id: string; scope: Scope; name?: string };
    /** The end user that the request acts for. `askObject` then reaches only that user's sessions and records. */
    user: User | undefined;
    /** Set if the request came with a user's token. `key` is then the key that made it, with the scope `write`. */
    token: { agentId?: string; expiresAtMs: number } | undefined;
    /** Why the user may start no work now. `admitWork` throws it. */
    userRefusal: Refusal | undefined;
    /** What the answer will say was ignored. `warn` adds to it. */
    warnings: Warning[];
  };
}

export type AppContext = Context<AppEnv>;

/** Who sent the request. A route that checks a signature has nobody. */
export function callerOf(c: AppContext): Caller | undefined {
  const id = (c.get("key") as AppEnv["Variables"]["key"] | undefined)?.id;
  if (c.var.token) return TOKEN_CALLER + id;
  return id === undefined || id === OPERATOR ? id : `key:${id}`;
}

/** Logs the route's pattern and not its path, which may hold a user's text. */
export function logRequest(c: AppContext, level: LogLevel, event: string, fields: LogFields = {}): void {
  const tenant = (c.get("tenant") as TenantSnapshot | undefined)?.id;
  writeLog(c.env.COVEY_LOG, level, event, { tenant, method: c.req.method, route: routePath(c, -1), ...fields });
}
