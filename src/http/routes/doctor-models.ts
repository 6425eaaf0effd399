import { z } from "zod";
import { type CheckTarget, checkTargetSchema, type LiveCheck, liveCheckSchema } from "../../api/doctor.ts";
import { defaultAgentId, findAgent, subagentSettings } from "../../config/agents.ts";
import { hideSecrets } from "../../config/secrets.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import { limits } from "../../limits/index.ts";
import { resolveModel } from "../../models/catalog.ts";
import { askForTool, judge } from "../../models/live-check.ts";
import { loadPriceList } from "../../models/price-list.ts";
import { assertAgent } from "../../objects/session/keys.ts";
import { agentModels, chainOf } from "../../objects/session/models.ts";
import { countUsage } from "../../objects/tenant/protocol.ts";
import { changeTenant } from "../access.ts";
import { type AppContext, createRouter, jsonBody, jsonResponse, route, scoped, startsWork } from "../kit.ts";

/** Each model that the config names, once, and once more for each agent that calls it under credentials of its own. */
function configuredModels(tenant: TenantSnapshot): CheckTarget[] {
  const { config, granted } = tenant;
  const main = defaultAgentId(config);
  const targets = new Map<string, CheckTarget>();
  const add = (name: string, agentId: string): void => {
    const model = resolveModel(tenant, name)?.ref ?? name;
    const key = JSON.stringify([model, findAgent(config, agentId)?.auth ? agentId : main]);
    if (!targets.has(key)) targets.set(key, { model, agentId });
  };
  for (const agentId of new Set([main, ...config.agents.list.map(({ id }) => id)])) {
    const forChildren = chainOf(subagentSettings(config, agentId).model) ?? [];
    for (const name of [...agentModels({ tenant }, agentId), ...forChildren]) add(name, agentId);
  }
  for (const name of Object.keys(config.agents.defaults.models ?? {})) add(name, main);
  for (const [provider, { models }] of Object.entries({ ...config.models.providers, ...granted })) {
    for (const { id } of models) add(`${provider}/${id}`, main);
  }
  return [...targets.values()];
}

async function check(c: AppContext, target: CheckTarget): Promise<LiveCheck> {
  const { tenant, network } = c.var;
  const { config } = tenant;
  const { agentId = defaultAgentId(config) } = target;
  assertAgent(config, agentId);
  await loadPriceList(tenant);
  const model = resolveModel(tenant, target.model);
  if (!model) {
    const advice = "Name it as provider/model, and list it under its provider in models.providers.";
    return { ok: false, summary: "There is no such model.", advice };
  }
  const capped = tenant.capped.tenant ?? (model.payer === "operator" ? tenant.capped.operator : undefined);
  if (capped) return { ok: false, summary: capped, advice: "Wait until then, or have the limit raised." };

  const thinking = findAgent(config, agentId)?.thinkingDefault ?? config.agents.defaults.thinkingDefault;
  const reply = await askForTool({ model, agentId, thinking }, { tenant, ai: c.env.AI });
  if (reply.ok) {
    const day = new Date(network.now()).toISOString().slice(0, 10);
    await changeTenant(c, countUsage, {
      day,
      agentId,
      model: model.ref,
      payer: model.payer,
      calls: 1,
      usage: reply.usage,
    });
  }
  const verdict = judge(model, reply);
  return { ...verdict, summary: hideSecrets(verdict.summary, tenant).slice(0, limits.modelErrorChars) };
}

export const doctorModelRoutes = createRouter();

doctorModelRoutes.openapi(
  route("GET /v1/doctor/models", "List the models that the config names", {
    ...scoped("read"),
    responses: {
      200: jsonResponse(z.object({ data: z.array(checkTargetSchema) }), "What `covey doctor --live` calls"),
    },
  }),
  (c) => c.json({ data: configuredModels(c.var.tenant) }, 200),
);

doctorModelRoutes.openapi(
  route("POST /v1/doctor/models", "Make one small call with a tool to a model", {
    ...startsWork(),
    request: { body: jsonBody(checkTargetSchema.strict()) },
    responses: { 200: jsonResponse(liveCheckSchema, "What worked, or the reason and what to change") },
  }),
  async (c) => {
    // A call is billed, so it is counted even if the client has left.
    const checking = check(c, c.req.valid("json"));
    c.executionCtx.waitUntil(checking.catch(() => {}));
    return c.json(await checking, 200);
  },
);
