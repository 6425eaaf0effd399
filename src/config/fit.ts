import { z } from "zod";
import { formatPath, isTable, mapValues, type Path } from "./document.ts";

type Schema = z.core.$ZodType;

export interface UnusedKey {
  path: Path;
  value: unknown;
  /** The keys that the schema has in that place. */
  known: string[];
}

export interface Fitted {
  /** The input without its unused keys, and with its ids as the schema wants them. */
  value: unknown;
  unused: UnusedKey[];
  /** The schema of each number, by formatted path, so that a refusal can give the whole range. */
  numbers: Map<string, z.ZodNumber>;
}

/** Where people write chat ids, which look like numbers. */
const ID_SECTIONS = ["channels", "bindings", "commands", "approvals", "hooks", "cron", "session", "accessGroups"];
const AGENT_ID = /(?:^agents\.list\[\d+\]\.id|\.agentId|\.(?:allowAgents|allowedAgentIds|agentToAgent\.allow)\[\d+\])$/;

/** Walks a schema and its input side by side. It judges no value: that is left to the schema. */
export function fitToSchema(root: Schema, input: unknown): Fitted {
  const unused: UnusedKey[] = [];
  const numbers = new Map<string, z.ZodNumber>();

  function fit(wrapped: Schema, value: unknown, path: Path): unknown {
    const schema = schemaFor(wrapped, value);
    const into = (inner: Schema) => mapValues(value, (item, key) => fit(inner, item, [...path, key]));
    if (schema instanceof z.ZodObject && isTable(value)) {
      const kept = Object.entries(value).flatMap(([key, item]) => {
        const inner = Object.hasOwn(schema.shape, key) ? schema.shape[key] : schema.def.catchall;
        if (inner && !(inner instanceof z.ZodNever)) return [[key, fit(inner, item, [...path, key])]];
        unused.push({ path: [...path, key], value: item, known: Object.keys(schema.shape) });
        return [];
      });
      return Object.fromEntries(kept);
    }
    if (schema instanceof z.ZodRecord && isTable(value)) return into(schema.valueType);
    if (schema instanceof z.ZodArray && Array.isArray(value)) return into(schema.element);
    if (schema instanceof z.ZodNumber) numbers.set(formatPath(path), schema);
    return schema instanceof z.ZodString ? fitId(value, path) : value;
  }

  return { value: fit(root, input, []), unused, numbers };
}

function fitId(value: unknown, path: Path): unknown {
  if (Number.isInteger(value) && (path.at(-1) === "id" || ID_SECTIONS.includes(String(path[0])))) return String(value);
  // OpenClaw ignores the letter case of an agent's id.
  return typeof value === "string" && /[A-Z]/.test(value) && AGENT_ID.test(formatPath(path))
    ? value.toLowerCase()
    : value;
}

/** The schema inside all wrappers, and of a union the option that the value is meant for. */
function schemaFor(schema: Schema, value: unknown): Schema {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ("innerType" in def) return schemaFor(def.innerType, value);
  if (def.type === "lazy") return schemaFor(def.getter(), value);
  if (def.type === "pipe") return schemaFor(def.in instanceof z.ZodTransform ? def.out : def.in, value);
  if (def.type !== "union") return schema;
  const options = def.options.map((option) => schemaFor(option, value));
  const kinds = Array.isArray(value) ? ["array"] : isTable(value) ? ["object", "record"] : [typeof value];
  const alike = options.filter((option) => kinds.includes(option._zod.def.type));
  return (
    (alike.length > 1 ? alike.find((option) => z.safeParse(option, value).success) : undefined) ?? alike[0] ?? schema
  );
}
