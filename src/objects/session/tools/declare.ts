import { limits } from "../../../limits/index.ts";
import type { ModelInfo, ToolSpec } from "../../../models/types.ts";
import type { Session } from "../session.ts";
import { isObject, propertiesOf, type Schema } from "../tools/json-schema.ts";
import type { Tool } from "../tools/tool.ts";
import { readMoreTool } from "./read-more.ts";
import { askedFor, summaryOf, TOOL_CALL, toolHelpTool } from "./tool-help.ts";
import { specOf } from "./toolbox.ts";

/** What a provider's request puts around each tool. */
const WRAPPER_BYTES = 32;
/** The most that the names of the undeclared tools take. */
const NAMES_BYTES = 300;

/** Every model call fits its tools anew, and nearly all are as they were. So each spec is made and measured once. */
const fullSpecs = new WeakMap<Tool, { given: ToolSpec; full: ToolSpec }>();
const briefSpecs = new WeakMap<ToolSpec, ToolSpec>();
const sizes = new WeakMap<ToolSpec, number>();

function sizeOf(spec: ToolSpec): number {
  if (!sizes.has(spec)) sizes.set(spec, new TextEncoder().encode(JSON.stringify(spec)).length);
  return sizes.get(spec) as number;
}

/** As a JSON array, with its commas and brackets. */
function bytesOf(specs: ToolSpec[]): number {
  return specs.reduce((sum, spec) => sum + sizeOf(spec) + WRAPPER_BYTES, Math.max(specs.length, 1) + 1);
}

/** Leaves out the bounds that no sensible call comes near. The tool still checks them. */
function lean(schema: unknown, keepsWords: boolean): Schema {
  if (!isObject(schema)) return {};
  const { minimum, exclusiveMinimum, minItems, maxItems, description, properties, items, ...rest } = schema;
  const entries = Object.entries(propertiesOf(schema)).map(([name, it]) => [name, lean(it, keepsWords)]);
  return {
    ...rest,
    ...(keepsWords && description !== undefined && { description }),
    ...(properties !== undefined && { properties: Object.fromEntries(entries) }),
    ...(items !== undefined && { items: lean(items, keepsWords) }),
  };
}

function fullSpec(session: Session, tool: Tool): ToolSpec {
  const given = specOf(session, tool, askedFor(session).includes(tool.name));
  const known = fullSpecs.get(tool);
  if (known?.given.parameters === given.parameters && known.given.description === given.description) return known.full;
  const full = tool.server ? given : { ...given, parameters: lean(given.parameters, true) };
  fullSpecs.set(tool, { given, full });
  return full;
}

function smallSpec({ mainParameters }: Tool, full: ToolSpec): ToolSpec {
  if (!mainParameters) return full;
  const kept = Object.entries(propertiesOf(full.parameters)).filter(([name]) => mainParameters.includes(name));
  return { ...full, parameters: { ...full.parameters, properties: Object.fromEntries(kept) } };
}

/** One sentence and the main parameters. The schema stays open, so that a provider lets the others through. */
function briefSpec(tool: Tool, full: ToolSpec): ToolSpec {
  const { required } = full.parameters;
  const names = [...(tool.brief?.parameters ?? []), ...(Array.isArray(required) ? required : [])];
  const all = Object.entries(propertiesOf(full.parameters));
  const kept = all.filter(([name]) => names.includes(name)).map(([name, it]) => [name, lean(it, false)]);
  const parameters = {
    ...lean({ ...full.parameters, properties: {} }, false),
    properties: Object.fromEntries(kept),
    ...(kept.length < all.length && { additionalProperties: true }),
  };
  const description = `${tool.brief?.description ?? summaryOf(full.description)} More: tool_help.`;
  return { name: full.name, description, parameters };
}

/** Every name if they fit, else a pattern for each server, else a count. */
function namesOf(groups: Tool[][]): string {
  const patterns = groups.map(([tool, ...more]) =>
    more.length > 0 ? `${tool?.name.split("__")[0]}__* (${more.length + 1} tools)` : tool?.name,
  );
  const lists = [groups.flat().map((tool) => tool.name), patterns].map((names) => names.join(", "));
  return lists.find((list) => list.length <= NAMES_BYTES) ?? `${groups.flat().length} tools; search for them`;
}

/**
 * What the model is told of its tools, within `limits.toolSchemaBytes`. Each tool is declared in full, declared in
 * brief, or only named. The list changes only when the model asks for more, because a change costs the prompt cache.
 */
function fitTools(session: Session, allowed: Tool[], { contextWindow }: ModelInfo): ToolSpec[] {
  const tools = allowed.filter((tool) => tool !== toolHelpTool && tool.offered?.(session) !== false);
  const specs = new Map(tools.map((tool) => [tool, fullSpec(session, tool)]));
  const asked = askedFor(session);
  if (contextWindow <= limits.smallContextTokens) {
    for (const [tool, spec] of specs) if (!asked.includes(tool.name)) specs.set(tool, smallSpec(tool, spec));
  }
  const inFull = (tool: Tool): ToolSpec => specs.get(tool) as ToolSpec;
  const inBrief = (tool: Tool): ToolSpec => {
    const full = inFull(tool);
    if (!briefSpecs.has(full)) briefSpecs.set(full, briefSpec(tool, full));
    return briefSpecs.get(full) as ToolSpec;
  };
  // `read_more` comes in the middle of a conversation, so its room is always kept.
  const optional = tools.filter((tool) => tool !== readMoreTool);
  const whole = limits.toolSchemaBytes - bytesOf([fullSpec(session, readMoreTool)]);
  if (bytesOf(optional.map(inFull)) <= whole) return tools.map(inFull);

  // A server's tools go together, and the common tools get their room first.
  const rank = ([tool]: Tool[]): number => (tool?.rare ? 3 : tool?.server ? 2 : tool?.brief ? 1 : 0);
  const groups = [...Map.groupBy(optional, (tool) => tool.server ?? tool).values()].sort((a, b) => rank(a) - rank(b));
  const layOut = (bytes: number): { declared: Map<Tool, ToolSpec>; named: Tool[][] } => {
    const declared = new Map<Tool, ToolSpec>();
    const named: Tool[][] = [];
    let room = bytes;
    for (const group of groups) {
      const forms = group[0]?.brief ? [inBrief] : [inFull, inBrief];
      const form = forms.find((it) => bytesOf(group.map(it)) <= room);
      if (form) for (const tool of group) declared.set(tool, form(tool));
      else named.push(group);
      if (form) room -= bytesOf(group.map(form));
    }
    return { declared, named };
  };
  const help = fullSpec(session, toolHelpTool);
  const roomy = layOut(whole - bytesOf([help]));
  const { declared, named } = roomy.named.length ? layOut(whole - bytesOf([help, TOOL_CALL]) - NAMES_BYTES) : roomy;
  const caller = { ...TOOL_CALL, description: `${TOOL_CALL.description} ${namesOf(named)}.` };
  return [
    ...tools.flatMap((tool) =>
      tool === readMoreTool || asked.includes(tool.name) ? inFull(tool) : (declared.get(tool) ?? []),
    ),
    help,
    ...(named.length > 0 ? [caller] : []),
  ];
}

export function declareTools(session: Session, allowed: Tool[], model: ModelInfo): ToolSpec[] {
  const { whole = [], fitted = [] } = Object.groupBy(allowed, (tool) => (tool.fromApp ? "whole" : "fitted"));
  return [...fitTools(session, fitted, model), ...whole.map((tool) => specOf(session, tool))];
}
