import { z } from "zod";
import { TENANT } from "../../../actor/address.ts";
import { pairingSchema } from "../../../api/channels.ts";
import { pageOf } from "../../../api/pages.ts";
import { askObject, createRouter, jsonBody, jsonResponse, route, scoped } from "../../../http/kit.ts";
import { approvePairing, listPairings, revokePairing } from "../pairing.ts";

export const pairingRoutes = createRouter();

const word = z.string().trim().min(1).max(128);

pairingRoutes.openapi(
  route("GET /v1/pairing", "List the people who wait to be let in, then those who have been", {
    ...scoped("admin"),
    responses: { 200: jsonResponse(pageOf(pairingSchema), "All of them, on one page") },
  }),
  async (c) => c.json({ data: await askObject(c, TENANT, listPairings, undefined), next: null }, 200),
);

pairingRoutes.openapi(
  route("POST /v1/pairing/approve", "Let the person with this code send direct messages", {
    ...scoped("admin"),
    request: { body: jsonBody(z.object({ channel: word.optional(), code: word })) },
    responses: { 200: jsonResponse(pairingSchema, "Who was let in") },
  }),
  async (c) => c.json(await askObject(c, TENANT, approvePairing, c.req.valid("json")), 200),
);

pairingRoutes.openapi(
  route("POST /v1/pairing/revoke", "Remove an approval or a request", {
    ...scoped("admin"),
    request: { body: jsonBody(z.object({ channel: word, senderId: word })) },
    responses: { 200: jsonResponse(z.object({ ok: z.literal(true) }), "It is removed") },
  }),
  async (c) => {
    await askObject(c, TENANT, revokePairing, c.req.valid("json"));
    return c.json({ ok: true as const }, 200);
  },
);
