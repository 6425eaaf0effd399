type Schema = Record<string, unknown>;

/** Keywords whose value is data, where an object that looks like a schema is none. */
const DATA_KEYWORDS = new Set(["const", "default", "enum", "examples"]);
/** Keywords whose value has names for keys, where a key that looks like a keyword is none. */
const NAMING_KEYWORDS = new Set(["properties", "patternProperties", "$defs", "definitions"]);
/** Older drafts of JSON Schema had these as flags. */
const FORMER_FLAGS = ["required", "exclusiveMinimum", "exclusiveMaximum"];

/**
 * A tool's parameters in a form that every provider takes. One schema that a provider refuses fails the whole call,
 * and an MCP server's can be any JSON Schema. The result may allow more: the tool still checks its arguments.
 */
export function portableSchema(schema: Schema): Schema {
  // Anthropic and OpenAI refuse these at the root.
  const { anyOf, oneOf, allOf, not: _not, enum: _enum, $schema: _, ...root } = schema;
  const branches: Schema[] = [anyOf, oneOf, allOf].flat().map(Object);
  return modernised({ ...root, type: "object", properties: propertiesOf([...branches, root]) }) as Schema;
}

/** Where the branches of a union differ on a property, it may take any of their forms. */
function propertiesOf(branches: Schema[]): Schema {
  const byName = Map.groupBy(
    branches.flatMap(({ properties }) => Object.entries(Object(properties))),
    ([name]) => name,
  );
  return Object.fromEntries(
    [...byName].map(([name, entries]) => {
      const forms = entries.map(([, form]) => form);
      return [name, forms.length > 1 ? { anyOf: forms } : forms[0]];
    }),
  );
}

/** Anthropic refuses what draft 2020-12 does not allow, and OpenAI an array that does not say what it holds. */
function modernised(value: unknown, areKeysNames = false): unknown {
  if (Array.isArray(value)) return value.map((it) => modernised(it));
  if (typeof value !== "object" || !value) return value;
  const copy: Schema = Object.fromEntries(
    Object.entries(value).map(([key, inner]) => {
      if (areKeysNames) return [key, modernised(inner)];
      return [key, DATA_KEYWORDS.has(key) ? inner : modernised(inner, NAMING_KEYWORDS.has(key))];
    }),
  );
  if (areKeysNames) return copy;
  for (const key of FORMER_FLAGS) if (typeof copy[key] === "boolean") delete copy[key];
  if (Array.isArray(copy.items)) [copy.prefixItems, copy.items] = [copy.items.length ? copy.items : undefined, {}];
  if ([copy.type].flat().includes("array")) copy.items ??= {};
  return copy;
}
