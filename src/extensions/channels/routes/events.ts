import { z } from "zod";
import { TENANT } from "../../../actor/address.ts";
import type { SetupPlan, SetupReport } from "../../../api/adapter.ts";
import { setupReportSchema } from "../../../api/adapter.ts";
import { channelAccountSchema } from "../../../api/channels.ts";
import { pageOf } from "../../../api/pages.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { countRequest } from "../../../http/access.ts";
import { isStop } from "../../../http/admit-text.ts";
import { logRequest } from "../../../http/context.ts";
import {
  type AppContext,
  askObject,
  createRouter,
  enterTenant,
  jsonBody,
  jsonResponse,
  route,
  scoped,
} from "../../../http/kit.ts";
import { withoutEndSlashes } from "../../../net/base-url.ts";
import type { Command } from "../../../objects/session/commands/command.ts";
import { messageOf, Refusal } from "../../../refusal.ts";
import { type Account, accountsOf, CHANNEL_NAMES, requireAccount } from "../accounts.ts";
import { admit, type Ingress } from "../admit.ts";
import { gatewayAddress, restartGateway } from "../discord/gateway.ts";
import { channelsLimits } from "../limits.ts";
import { openChannel } from "../open.ts";
import { reportNews } from "../whatsapp/protocol.ts";
import { noteOrigin } from "./files.ts";

export const channelsRoutes = createRouter();

/** A service's menu has one entry for each command, so that of one with several forms lists them. */
function menuOf(commands: readonly Command[]): SetupPlan["commands"] {
  return commands.map(({ names: [name = ""], help }) => ({
    name,
    description: help.map(([usage, effect]) => (help.length > 1 ? usage.split(" ")[1] : effect)).join(", "),
  }));
}

async function receiveEvent(c: AppContext): Promise<Response> {
  const { tenant: name = "", channel = "", accountId } = c.req.param();
  const tenant = await enterTenant(c, name);
  const account = requireAccount(tenant.config, { channel, accountId });
  const bytes = await c.req.arrayBuffer();
  if (bytes.byteLength > channelsLimits.chatEventBytes) {
    throw new Refusal(413, "too_large", `A chat's event has at most ${channelsLimits.chatEventBytes} bytes.`);
  }
  const { network } = c.var;
  const adapter = await openChannel(network, tenant, { channel, accountId });
  const {
    message,
    further = [],
    news,
    dropped,
    acknowledge,
  } = await adapter.receive({
    headers: c.req.raw.headers,
    body: new TextDecoder().decode(bytes),
  });
  if (channel === "webhook") await noteOrigin(c);
  if (dropped) logRequest(c, "warn", "chat.dropped", { channel, error: dropped });
  if (news?.written.length || news?.failures.length)
    await askObject(c, TENANT, reportNews, { ...news, accountId: account.id });
  const ingress: Ingress = {
    network,
    tenant,
    log: (event, fields) => logRequest(c, "info", event, fields),
    meter: (text) => isStop(text) || countRequest(network, tenant),
  };
  const admitted = message !== undefined && (await admit(ingress, account, message));
  for (const next of further) await admit(ingress, account, next);
  return acknowledge(admitted);
}

// The body is the service's own, and must be read as it was signed, so these routes are only described to OpenAPI.
for (const names of [
  ["tenant", "channel"],
  ["tenant", "channel", "accountId"],
]) {
  channelsRoutes.post(`/channels/${names.map((name) => `:${name}`).join("/")}`, receiveEvent);
  channelsRoutes.openAPIRegistry.registerPath({
    method: "post",
    path: `/channels/${names.map((name) => `{${name}}`).join("/")}`,
    summary: "Take an event of a chat service, checked by that service's signature",
    request: { params: z.object(Object.fromEntries(names.map((name) => [name, z.string()]))) },
    responses: { 200: { description: "The acknowledgement that the service expects" } },
  });
}

/** Chat services reach only public addresses, and only over TLS. */
function webhookUrl(c: AppContext, { channel, id, isDefault }: Account, publicUrl?: string): string | undefined {
  const { origin, protocol } = new URL(c.req.url);
  const base =
    (publicUrl && withoutEndSlashes(publicUrl)) ??
    (protocol === "https:" || channel === "webhook" ? origin : undefined);
  return base && `${base}/channels/${c.var.tenant.id}/${channel}${isDefault ? "" : `/${encodeURIComponent(id)}`}`;
}

async function setUp(c: AppContext, account: Account, publicUrl?: string): Promise<SetupReport> {
  const { network, tenant } = c.var;
  try {
    const adapter = await openChannel(network, tenant, { channel: account.channel, accountId: account.id });
    if (account.channel === "webhook") await noteOrigin(c, publicUrl);
    const report = await adapter.setup({
      url: webhookUrl(c, account, publicUrl),
      commands: menuOf(c.var.extensions.commands),
    });
    if (!account.settings.gateway) return report;
    const { connected, error } = await askObject(c, gatewayAddress(account.id), restartGateway, undefined);
    const text = connected
      ? "The Gateway is connected."
      : `The Gateway is connecting. ${error ? `Before: ${error}` : ""}`;
    return { ...report, steps: [...report.steps, { state: "ok", text: text.trim() }] };
  } catch (error) {
    return { steps: [{ state: "failed", text: hideSecrets(messageOf(error), tenant) }] };
  }
}

channelsRoutes.openapi(
  route(
    "POST /v1/channels/{channel}/setup",
    "Register a bot's webhook and commands, and check its token and permissions",
    {
      ...scoped("admin"),
      request: {
        params: z.object({ channel: z.string() }),
        body: jsonBody(
          z.object({ accountId: z.string().optional(), publicUrl: z.url({ protocol: /^https?$/ }).optional() }),
        ),
      },
      responses: {
        200: jsonResponse(setupReportSchema, "What was done, what is left to do, and what failed"),
      },
    },
  ),
  async (c) => {
    const { accountId, publicUrl } = c.req.valid("json");
    const account = requireAccount(c.var.tenant.config, { channel: c.req.valid("param").channel, accountId });
    return c.json(await setUp(c, account, publicUrl), 200);
  },
);

channelsRoutes.openapi(
  route("GET /v1/channels", "List the bots that the config turns on", {
    ...scoped("admin"),
    responses: { 200: jsonResponse(pageOf(channelAccountSchema), "All of them") },
  }),
  (c) => {
    const accounts = CHANNEL_NAMES.flatMap((channel) => accountsOf(c.var.tenant.config, channel));
    const data = accounts.map(({ channel, id, settings: { dmPolicy = "pairing" } }) => ({
      channel,
      accountId: id,
      dmPolicy,
    }));
    return c.json({ data, next: null }, 200);
  },
);
