import { Ajv2020 } from "ajv/dist/2020.js";

/** What a provider would answer with a 400. The rules are those of its docs and its error messages. */
export type Faults = Generator<string | undefined>;

const drafts = new Ajv2020();
/** The same tools come with nearly every request. */
const schemaFaults = new Map<string, string | undefined>();

/** What every provider asks of tools, each given as its name and the schema of its parameters. */
export function* toolFaults(tools, namePattern = /^[\w-]{1,64}$/): Faults {
  if (tools?.length === 0) yield "The list of tools is empty.";
  const names = new Set();
  for (const [name, schema] of tools ?? []) {
    if (!namePattern.test(name)) yield `The tool name ${name} does not match ${namePattern}.`;
    if (names.has(name)) yield `There are two tools named ${name}.`;
    names.add(name);
    const key = JSON.stringify(schema);
    if (!schemaFaults.has(key)) schemaFaults.set(key, schemaFault(schema));
    if (schemaFaults.get(key)) yield `The schema of the tool ${name} ${schemaFaults.get(key)}.`;
  }
}

function schemaFault(schema): string | undefined {
  if (schema?.type !== "object" || !schema.properties) return "is not an object with properties";
  const atRoot = ["anyOf", "oneOf", "allOf", "enum", "not"].find((keyword) => keyword in schema);
  if (atRoot) return `has ${atRoot} at its root`;
  if (!drafts.validate("https://json-schema.org/draft/2020-12/schema", schema)) {
    return `is not of draft 2020-12: ${drafts.errorsText()}`;
  }
  return lacksItems(schema) ? "has an array without items" : undefined;
}

function lacksItems(schema): boolean {
  if (!schema || typeof schema !== "object") return false;
  if ([schema.type].flat().includes("array") && !("items" in schema)) return true;
  const { properties, $defs, items, anyOf, oneOf, allOf } = schema;
  return [Object.values({ ...properties, ...$defs }), items, anyOf, oneOf, allOf].flat().some(lacksItems);
}

/** The results that come next must be those of the calls before them, each once. */
export function* pairingFaults(calls: unknown[], results: unknown[]): Faults {
  for (const id of calls) if (!results.includes(id)) yield `The tool call ${id} has no result.`;
  for (const id of results) if (!calls.includes(id)) yield `The tool result ${id} answers no open tool call.`;
  if (calls.length !== results.length) yield `${calls.length} tool calls have ${results.length} results.`;
}

export function* repeatFaults(ids: unknown[]): Faults {
  if (new Set(ids).size < ids.length) yield "Two tool calls have the same id.";
}

export function* imageFaults(mediaType: string, base64: string): Faults {
  if (!/^image\/(png|jpeg|gif|webp)$/.test(mediaType)) yield `The type ${mediaType} is not supported.`;
  if (!base64 || /[^A-Za-z0-9+/=]/.test(base64)) yield "The picture's data is not base64.";
}

export function* imageUrlFaults(url: string): Faults {
  const [head = "", mediaType = ""] = /^data:([^;]*);base64,/.exec(url) ?? [];
  if (head || !URL.canParse(url)) yield* imageFaults(mediaType, url.slice(head.length));
}

export function* rangeFaults(name: string, value: number | null | undefined, least: number, most = Infinity): Faults {
  if (value != null && !(value >= least && value <= most)) yield `${name} must be from ${least} to ${most}.`;
}

/** A limit on output is a whole number, which TypeScript's types cannot say. */
export function* limitFaults(name: string, value: number | undefined, least = 1, most = Infinity): Faults {
  if (value !== undefined && !Number.isInteger(value)) yield `${name} must be a whole number.`;
  yield* rangeFaults(name, value, least, most);
}

/** `table` pairs patterns of model ids with the values that those models take. The first that matches counts. */
export function* modelFaults(table: [RegExp, string[]][], model: string, name: string, value?: string): Faults {
  const values = table.find(([pattern]) => pattern.test(model))?.[1];
  if (value && values && !values.includes(value)) yield `${model} does not support ${value} as ${name}.`;
}

export const blocksOf = (content) =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
