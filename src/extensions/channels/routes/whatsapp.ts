import { z } from "zod";
import { createRouter, enterTenant, route } from "../../../http/kit.ts";
import { Refusal } from "../../../refusal.ts";
import { requireAccount, withSecrets } from "../accounts.ts";
import { sameSecret } from "../digest.ts";
import { required } from "../service.ts";

export const whatsappRoutes = createRouter();

const query = z.object({
  "hub.mode": z.literal("subscribe"),
  "hub.verify_token": z.string(),
  "hub.challenge": z.string().max(1000),
});

for (const [path, params] of [
  ["GET /channels/{tenant}/whatsapp", z.object({ tenant: z.string() })],
  ["GET /channels/{tenant}/whatsapp/{accountId}", z.object({ tenant: z.string(), accountId: z.string() })],
] as const) {
  whatsappRoutes.openapi(
    route(path, "Answer Meta's check of a WhatsApp webhook", {
      request: { params, query },
      responses: { 200: { description: "The challenge" } },
    }),
    async (c) => {
      const tenant = await enterTenant(c, c.req.param("tenant") ?? "");
      const { settings } = requireAccount(tenant.config, { channel: "whatsapp", accountId: c.req.param("accountId") });
      const given = c.req.valid("query");
      const expected = required(withSecrets(settings, tenant).verifyToken, "whatsapp.verifyToken");
      if (!sameSecret(given["hub.verify_token"], expected))
        throw new Refusal(403, "forbidden", "The token does not match channels.whatsapp.verifyToken.");
      return c.text(given["hub.challenge"], 200, { "x-content-type-options": "nosniff" });
    },
  );
}
