import { z } from "zod";
import { type Address, sessionAddress, TENANT } from "../actor/address.ts";
import { resolveKey } from "../objects/session/keys.ts";
import { findSessionKey } from "../objects/tenant/protocol.ts";
import { type AppContext, askObject } from "./kit.ts";

export const sessionParams = z.object({ key: z.string().describe("A session key, or a session id") });

/** The object behind a session key or a session id of the request's tenant. */
export async function addressOf(c: AppContext, keyOrId: string): Promise<Address> {
  const known = z.uuid().safeParse(keyOrId).success
    ? await askObject(c, TENANT, findSessionKey, { sessionId: keyOrId })
    : undefined;
  return sessionAddress(known ?? resolveKey(c.var.tenant.config, keyOrId));
}
