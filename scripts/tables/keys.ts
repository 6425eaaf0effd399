import { configJsonSchema } from "../../src/cli/config.ts";
import type { JsonSchema } from "../json-schema.ts";
import { propertyRows } from "../property-rows.ts";

const config = configJsonSchema() as JsonSchema;

/** `*` in a path stands for an item of a list, or for a name that the user chooses. */
function inside(schema: JsonSchema | undefined, key: string): JsonSchema | undefined {
  const inner = key === "*" ? (schema?.items ?? schema?.additionalProperties) : schema?.properties?.[key];
  return inner?.anyOf?.find((choice) => choice.properties) ?? inner;
}

function sectionAt(path: string): { properties: Record<string, JsonSchema>; required?: string[] } {
  const { properties, required } = path.split(".").reduce<JsonSchema | undefined>(inside, config) ?? {};
  if (!properties) throw new Error(`The config has no keys under ${path}.`);
  return { properties, required };
}

/**
 * The config keys under a path. With a second path, `a and b` gives the keys that both have, and `a not b` those that
 * only the first has.
 */
export default function keysTable(argument: string): string[][] {
  const [path = "", operator, otherPath] = argument.split(" ");
  const { properties, required } = sectionAt(path);
  const other = otherPath && sectionAt(otherPath).properties;
  const keys = Object.entries(properties).filter(
    ([name]) => !other || Object.hasOwn(other, name) === (operator === "and"),
  );
  return [["Key", "Values", "Meaning"], ...propertyRows({ properties: Object.fromEntries(keys), required })];
}
