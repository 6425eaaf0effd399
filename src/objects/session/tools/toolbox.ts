import { z } from "zod";
import type { Route } from "../../../api/route.ts";
import type { AllowDeny } from "../../../config/schema.ts";
import { resolveModel } from "../../../models/catalog.ts";
import type { ModelInfo, ToolSpec } from "../../../models/types.ts";
import { type Decision, decide } from "../../../policy/decide.ts";
import { sessionModels } from "../models.ts";
import type { Session } from "../session.ts";
import type { Tool } from "./tool.ts";

/** The tools that exist for the session, before the policy. A source's tool replaces a built-in one of its name. */
export async function knownTools(session: Session, signal: AbortSignal): Promise<Tool[]> {
  const { tools, toolSources } = session.parts;
  const discovered = await Promise.all(toolSources.map((discover) => discover(session, signal)));
  const all = [...tools, ...discovered.flatMap((found) => found ?? [])];
  return [...new Map(all.map((tool) => [tool.name, tool])).values()];
}

/** Work that came from no chat, such as another session's reply, stays under the lists of the session's last one. */
export function chatPolicyOf(session: Session, from: Route | undefined): AllowDeny[] {
  const { originRoute, lastRoute } = session.state;
  const route = originRoute ?? from ?? lastRoute;
  return route ? [...(session.chat?.toolPolicies(session.config, route) ?? []), ...followUpPolicies(session)] : [];
}

/** Whoever writes in a bound thread gets no more tools than their own, whoever had the sub-agent spawned. */
export function followUpPolicies({ config, state, run, chat }: Session): AllowDeny[] {
  return (state.originRoute && run?.route && chat?.toolPolicies(config, run.route)) || [];
}

/** Gives the policy as it is now, for the model that makes the calls. */
export function policyOf(session: Session, model?: ModelInfo, from?: Route): (tool: Tool) => Decision {
  const { agentId, role, sandboxed, narrowed } = session.state;
  const { provider = "", id = "" } = model ?? resolveModel(session.tenant, sessionModels(session)[0] as string) ?? {};
  const chat = chatPolicyOf(session, from ?? session.run?.route);
  const subject = { agentId, role, sandboxed, provider, model: id, chat, narrowed };
  return (tool) => {
    const decision: Decision = tool.essential ? { allowed: true } : decide(session.config, subject, tool.name);
    if (!decision.allowed || tool.available?.(session) !== false) return decision;
    return { allowed: false, stage: "availability", reason: "it is not set up for this session" };
  };
}

const schemas = new WeakMap<z.ZodType, Record<string, unknown>>();

/** JSON Schema without what costs a prompt bytes and tells a model nothing. */
export function jsonSchemaOf(parameters: z.ZodType): Record<string, unknown> {
  let schema = schemas.get(parameters);
  if (!schema) {
    const { $schema: _, ...rest } = z.toJSONSchema(parameters, {
      io: "input",
      unrepresentable: "any",
      override: ({ jsonSchema }) => {
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
        if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
        delete jsonSchema.minLength;
        delete jsonSchema.maxLength;
        delete jsonSchema.propertyNames;
      },
    });
    schema = rest;
    schemas.set(parameters, schema);
  }
  return schema;
}

export function specOf(session: Session, tool: Tool, inFull = true): ToolSpec {
  return {
    name: tool.name,
    description: typeof tool.description === "string" ? tool.description : tool.description(session),
    parameters: tool.schema?.(session, inFull) ?? jsonSchemaOf(tool.parameters),
  };
}

/** Models often fill every optional field, so `null` and `""` count as absent, one level down too. */
export function withoutBlanks(input: unknown, verbatim: Tool["verbatim"] = [], depth = 0): unknown {
  if (verbatim === "all" || depth > 1 || typeof input !== "object" || !input || Array.isArray(input)) return input;
  return Object.fromEntries(
    Object.entries(input).flatMap(([key, value]) => {
      if (value === null) return [];
      if (verbatim.includes(key)) return [[key, value]];
      return value === "" ? [] : [[key, withoutBlanks(value, verbatim, depth + 1)]];
    }),
  );
}
