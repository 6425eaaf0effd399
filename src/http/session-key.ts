import { z } from "zod";
import { type Address, sessionAddress, TENANT } from "../actor/address.ts";
import { agentIdIn, resolveKey } from "../objects/session/keys.ts";
import { findSessionWithUser, type SessionName } from "../objects/tenant/protocol.ts";
import { type AppContext, askObject } from "./kit.ts";
import { addressFor, assertTokenAgent } from "./users.ts";

export const sessionParams = z.object({ key: z.string().describe("A session key, or a session id") });

export async function findSession(c: AppContext, sessionId: string): Promise<SessionName | undefined> {
  const found = await askObject(c, TENANT, findSessionWithUser, { sessionId, withUser: true });
  return typeof found === "string" ? { key: found } : found;
}

/** The object behind a session key or a session id of the request's tenant. */
export async function addressOf(c: AppContext, keyOrId: string): Promise<Address> {
  const known = z.uuid().safeParse(keyOrId).success ? await findSession(c, keyOrId) : undefined;
  const { config } = c.var.tenant;
  const key = known?.key ?? resolveKey(config, keyOrId, c.var.token?.agentId);
  // A token for one agent may still read the sessions of that agent's children.
  if (c.req.method !== "GET") assertTokenAgent(c, agentIdIn(key));
  return addressFor(c, known?.user, sessionAddress(key));
}
