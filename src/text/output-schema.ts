import { type Schema, Validator } from "@cfworker/json-schema";
import { limits } from "../limits/index.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { sanitise } from "./sanitise.ts";

const TYPES: unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];
const SCHEMA_MAPS = ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas"];
const SUBSCHEMAS = [
  "items",
  "prefixItems",
  "contains",
  "additionalProperties",
  "additionalItems",
  "unevaluatedProperties",
  "unevaluatedItems",
  "propertyNames",
  "allOf",
  "anyOf",
  "oneOf",
  "not",
  "if",
  "then",
  "else",
];
const SHOWN_ERRORS = 8;

/** A repeated group with a repeat or a choice inside can take exponential time, in an isolate that others share. */
function mayBacktrack(pattern: string): boolean {
  const bare = pattern
    .replace(/\\./g, "x")
    .replace(/\[[^\]]*\]/g, "x")
    .replace(/\(\?(?:[:=!]|<[=!]|<\w+>)/g, "(");
  const isRisky = [false];
  for (let index = 0; index < bare.length; index++) {
    const char = bare[index] as string;
    if (char === "(") isRisky.push(false);
    const closed = char === ")" && isRisky.pop();
    if (closed && "*+{".includes(bare[index + 1] ?? " ")) return true;
    if (closed || "*+{|?".includes(char)) isRisky[isRisky.length - 1] = true;
  }
  return false;
}

function subschemasOf(schema: Record<string, unknown>): unknown[] {
  return [
    ...SUBSCHEMAS.flatMap((key) => schema[key] ?? []),
    ...SCHEMA_MAPS.flatMap((key) => Object.values(schema[key] ?? {})),
  ];
}

function checkNode(node: unknown, root: object): void {
  if (typeof node === "boolean") return;
  if (typeof node !== "object" || !node) throw new Error("a schema must be an object");
  const schema = node as Record<string, unknown>;
  const wrongType = [schema.type ?? []].flat().find((type) => !TYPES.includes(type));
  if (wrongType !== undefined) throw new Error(`${JSON.stringify(wrongType)} is not a type`);
  for (const list of ["required", "enum"])
    if (list in schema && !Array.isArray(schema[list])) throw new Error(`${list} must be an array`);
  if ([schema.required].flat().some((name) => typeof name === "object")) throw new Error("required must list names");
  for (const pattern of [schema.pattern ?? [], Object.keys(schema.patternProperties ?? {})].flat().map(String)) {
    RegExp(pattern, "u");
    if (mayBacktrack(pattern))
      throw new Error(`the pattern ${pattern} repeats a group that has a repeat or a choice inside`);
  }
  if (schema.$ref !== undefined && String(schema.$ref) !== "#") {
    const [, defs, name = ""] = /^#\/(\$defs|definitions)\/([^/]+)$/.exec(String(schema.$ref)) ?? [];
    if (!defs || !Object.hasOwn((root as Record<string, object | undefined>)[defs] ?? {}, name))
      throw new Error(`$ref ${schema.$ref} must be "#", or name an entry of $defs`);
  }
  for (const next of subschemasOf(schema)) checkNode(next, root);
}

/** Some libraries write null for a keyword that is not set, and the validator would read `maximum: null` as 0. */
function dropUnset(node: unknown): void {
  if (typeof node !== "object" || !node) return;
  const schema = node as Record<string, unknown>;
  for (const [keyword, value] of Object.entries(schema))
    if (value === null && keyword !== "const") delete schema[keyword];
  for (const next of subschemasOf(schema)) dropUnset(next);
}

function withoutUnset(schema: object): Schema {
  const copy = structuredClone(schema);
  dropUnset(copy);
  return copy;
}

/** Refuses a schema that no result could be checked against. */
export function assertUsable(schema: object, field = "outputSchema"): void {
  try {
    const json = JSON.stringify(schema);
    if (json.length > limits.outputSchemaChars) throw new Error(`it has over ${limits.outputSchemaChars} characters`);
    if (json.split('"$ref"').length - 1 > limits.outputSchemaRefs)
      throw new Error(`it has over ${limits.outputSchemaRefs} $refs`);
    checkNode(withoutUnset(schema), schema);
  } catch (error) {
    throw new Refusal(400, "invalid_request", `${field} cannot be used: ${messageOf(error)}.`);
  }
}

/**
 * The visible JSON as it was written, if its strings hold a fence or markup such as `<think>`, which the sanitiser would
 * take out of them. It starts at the text's first bracket, or at the first one after the model's thinking.
 */
function withOwnMarkup(text: string): string[] {
  const end = Math.max(text.lastIndexOf("}"), text.lastIndexOf("]")) + 1;
  return [0, Math.max(0, text.indexOf("</"))].flatMap((from) => {
    const start = from + text.slice(from).search(/[[{]/);
    if (start < from || !sanitise(`${text.slice(0, start)}{`).endsWith("{")) return [];
    const json = text.slice(start, end);
    return json.includes("```") || sanitise(json) !== json ? json : [];
  });
}

/** Models put JSON in a code fence, after their thinking, or between two sentences. */
function findJson(text: string): unknown {
  const clean = sanitise(text);
  const fenced = clean.split("```")[1]?.replace(/^json/i, "");
  const bracketed = clean.slice(
    Math.max(0, clean.search(/[[{]/)),
    Math.max(clean.lastIndexOf("}"), clean.lastIndexOf("]")) + 1,
  );
  for (const candidate of [text, ...withOwnMarkup(text), fenced ?? clean, bracketed]) {
    try {
      return JSON.parse(candidate);
    } catch {
      // The next form may be the one.
    }
  }
  return undefined;
}

/** Says how the value departs from the schema, if it does. */
export function problemWith(schema: object, value: unknown): string | undefined {
  try {
    const { valid, errors } = new Validator(withoutUnset(schema), "2020-12", false).validate(value);
    const shown = errors.slice(0, SHOWN_ERRORS).map((it) => `${it.instanceLocation}: ${it.error.slice(0, 300)}`);
    return valid ? undefined : shown.join(" ");
  } catch (error) {
    return `it could not be checked (${messageOf(error).slice(0, 300)})`;
  }
}

export function parseResult(schema: object, text: string): { value: unknown } | { problem: string } {
  const value = findJson(text);
  const problem = value === undefined ? "it is not JSON" : problemWith(schema, value);
  return problem === undefined ? { value } : { problem };
}
