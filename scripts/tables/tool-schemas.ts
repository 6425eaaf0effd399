import { assemble } from "../../src/assemble.ts";
import { defaultExtensions } from "../../src/extensions/defaults.ts";

import { jsonSchemaOf } from "../../src/objects/session/tools/toolbox.ts";

import type { JsonSchema } from "../json-schema.ts";

/** The schema of every built-in tool's parameters, by the tool's name. */
export const toolSchemas = new Map(
  assemble(defaultExtensions).tools.map(({ name, parameters }) => [name, jsonSchemaOf(parameters) as JsonSchema]),
);

/** Without those that a schema names only to refuse them. */
export function parametersOf(tool: string): { name: string; isRequired: boolean; schema: JsonSchema }[] {
  const { properties, required = [] } = toolSchemas.get(tool) ?? {};
  if (!properties) throw new Error(`There is no tool ${tool}.`);
  return Object.entries(properties)
    .filter(([, schema]) => !("not" in schema))
    .map(([name, schema]) => ({ name, schema, isRequired: required.includes(name) && schema.default === undefined }));
}
