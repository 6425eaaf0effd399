import { z } from "zod";
import { TENANT } from "../../../actor/address.ts";
import { ask } from "../../../actor/ask.ts";
import { download } from "../../../http/download.ts";
import { type AppContext, askObject, createRouter, enterTenant, route } from "../../../http/kit.ts";
import { checkLink, readLinkedFile, setOrigin } from "../media/links.ts";
import { createCache } from "../service.ts";

export const fileRoutes = createRouter();

const noted = createCache<true>();

/** Tells the tenant, once in an isolate, the address by which an authenticated request came. */
export async function noteOrigin(c: AppContext, origin: string = new URL(c.req.url).origin): Promise<void> {
  await noted(`${c.var.tenant.uid} ${origin}`, () => askObject(c, TENANT, setOrigin, origin).then(() => true));
}

fileRoutes.openapi(
  route("GET /channels/{tenant}/webhook/{accountId}/file", "Download a file by the signed address in a chat's event", {
    request: {
      params: z.object({ tenant: z.string(), accountId: z.string() }),
      query: z.object({ grant: z.string(), signature: z.string() }),
    },
    responses: { 200: { description: "The file's bytes" } },
  }),
  async (c) => {
    const { network } = c.var;
    const { tenant: name, accountId } = c.req.valid("param");
    const tenant = await enterTenant(c, name);
    const { address, fileId } = checkLink(tenant, { accountId, ...c.req.valid("query") }, network.now());
    return download(await ask(network, { tenant: tenant.uid, address }, readLinkedFile, { fileId }, tenant.revision));
  },
);
