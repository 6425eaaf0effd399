import { type Document, type Operation, type Schema, shapeOf } from "../../src/http/openapi/names.ts";

/** Routes for other programs: OpenAI's SDKs, MCP clients, chat services, runners and browsers. */
const LEFT_OUT = /^\/(v1\/(chat|models|responses|runners\/)|mcp|channels|console|openapi)/;
/** POSTs that take no idempotency key, and do no harm when they arrive twice. */
const REPEATABLE = ["cancelTask", "createUserToken", "finishToolCall"];
const JSON_TYPE = "application/json";
/** A type is declared as another's extension only if that saves this many fields. */
const LEAST_INHERITED = 5;

/** Whether a request may be sent again: always, under an idempotency key, or only if it was refused. */
type Retry = "always" | "keyed" | "refused";

export interface Method {
  id: string;
  summary: string;
  /** Such as `GET /v1/tasks/{runId}`. */
  line: string;
  pathNames: string[];
  /** A JSON body has a `type`. Any other is given as text or bytes. */
  body?: { type?: string; mediaType: string; required: boolean };
  query?: { type: string; required: boolean };
  retry: Retry;
  /** `type` is that of the answer, of a row or of an event. `download` gives the response itself. */
  result: { kind: "json" | "pages" | "events" | "download"; type?: string };
}

/** What the two clients are written from. */
export interface Api {
  types: Map<string, Schema>;
  methods: Method[];
}

export const capital = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
const nameIn = ($ref: string): string => $ref.split("/").at(-1) as string;

/** The clients report warnings themselves, so a type has them only where they are the answer's point. */
function withoutWarnings(schema: Schema): Schema {
  if (schema.allOf?.[1]?.properties?.warnings) return schema.allOf[0] as Schema;
  if (!schema.properties || schema.required?.includes("warnings")) return schema;
  const { warnings, ...properties } = schema.properties;
  return { ...schema, properties };
}

function declare({ types }: Api, name: string, schema: Schema): string {
  if (schema.$ref) return nameIn(schema.$ref);
  const same = [...types].find(([, other]) => JSON.stringify(other) === JSON.stringify(schema));
  types.set(name, same ? { $ref: same[0] } : schema);
  return name;
}

function resultOf(api: Api, { operationId, responses }: Operation): Method["result"] {
  const name = capital(operationId);
  const contents = Object.entries(responses).flatMap(([status, it]) =>
    status.startsWith("2") && it.content ? [it.content] : [],
  );
  const schemas = contents.flatMap((it) => it[JSON_TYPE]?.schema ?? []).map(withoutWarnings);
  const [first, ...others] = new Map(schemas.map((schema) => [shapeOf(schema), schema])).values();
  const { data, next } = first?.properties ?? {};
  if (data?.items && next) return { kind: "pages", type: declare(api, `${name}Row`, data.items) };
  if (first) {
    return { kind: "json", type: declare(api, `${name}Result`, others.length > 0 ? { anyOf: schemas } : first) };
  }
  const event = contents[0]?.["text/event-stream"]?.schema?.properties?.data?.contentSchema;
  if (event) return { kind: "events", type: declare(api, `${name}Event`, event) };
  return { kind: contents.length > 0 ? "download" : "json" };
}

function bodyOf(api: Api, { operationId, requestBody }: Operation): Method["body"] {
  const [first] = Object.entries(requestBody?.content ?? {});
  if (!first) return undefined;
  const [mediaType, { schema }] = first;
  if (mediaType !== JSON_TYPE || !schema) {
    return { mediaType: mediaType === "*/*" ? "application/octet-stream" : mediaType, required: true };
  }
  const required = !!requestBody?.required && (!schema.properties || !!schema.required?.length);
  return { mediaType, required, type: declare(api, `${capital(operationId)}Body`, schema) };
}

/** A caller leaves out what would be null. `after` also takes the text that a page or a stream gave. */
function inQuery(name: string, { type = [], ...schema }: Schema): Schema {
  const types = [type].flat().filter((it) => it !== "null");
  return { ...schema, type: name === "after" ? [...types, "string"] : types };
}

function queryOf(api: Api, { operationId, parameters = [] }: Operation, { kind }: Method["result"]): Method["query"] {
  // `format` asks for CSV, which only a download can give.
  const fields = parameters.filter((it) => it.in === "query" && (it.name !== "format" || kind === "download"));
  if (fields.length === 0) return undefined;
  const required = fields.filter((it) => it.required).map((it) => it.name);
  const properties = Object.fromEntries(
    fields.map(({ name, description, schema }) => [name, { ...inQuery(name, schema), description }]),
  );
  const type = declare(api, `${capital(operationId)}Query`, { type: "object", properties, required });
  return { type, required: required.length > 0 };
}

function retryOf(method: string, { operationId, parameters = [] }: Operation): Retry {
  if (parameters.some((it) => it.name === "idempotency-key")) return "keyed";
  return ["post", "patch"].includes(method) && !REPEATABLE.includes(operationId) ? "refused" : "always";
}

export function readApi({ paths, components }: Document): Api {
  const named = Object.entries(components.schemas).filter(([name]) => !/^(Error$|ChatCompletion|Response)/.test(name));
  const api: Api = { types: new Map(named), methods: [] };
  for (const [path, operations] of Object.entries(paths).filter(([path]) => !LEFT_OUT.test(path))) {
    for (const [method, operation] of Object.entries(operations)) {
      const result = resultOf(api, operation);
      api.methods.push({
        id: operation.operationId,
        summary: operation.summary,
        line: `${method.toUpperCase()} ${path}`,
        pathNames: path.match(/(?<=\{)\w+/g) ?? [],
        body: bodyOf(api, operation),
        query: queryOf(api, operation, result),
        retry: retryOf(method, operation),
        result,
      });
    }
  }
  return api;
}

export interface Field {
  name: string;
  schema: Schema;
  required: boolean;
}

/** Whether an object takes further fields beside those that it names. Without the keyword, the server ignores them. */
export const isOpen = ({ properties, additionalProperties }: Schema): boolean => !!properties && !!additionalProperties;

function allFields({ properties = {}, required = [] }: Schema): Field[] {
  return Object.entries(properties).map(([name, schema]) => ({ name, schema, required: required.includes(name) }));
}

/** An object's fields, but for those of the largest earlier type that it has all of, which is its `base`. */
export function fieldsOf({ types }: Api, name: string, schema: Schema): { base?: string; fields: Field[] } {
  const fields = new Map(allFields(schema).map((field) => [JSON.stringify(field), field]));
  let best: { base?: string; inherited: string[] } = { inherited: [] };
  for (const [base, other] of types) {
    if (base === name) break;
    if (isOpen(other)) continue;
    const inherited = allFields(other).map((field) => JSON.stringify(field));
    const isBetter = inherited.length >= LEAST_INHERITED && inherited.length > best.inherited.length;
    if (isBetter && inherited.every((field) => fields.has(field))) best = { base, inherited };
  }
  for (const field of best.inherited) fields.delete(field);
  return { base: best.base, fields: [...fields.values()] };
}

/** How a language writes each kind of schema. `name` is one that a nested type may take. */
export interface Notation {
  scalars: Record<string, string>;
  any: string;
  named(name: string): string;
  literals(values: unknown[]): string;
  list(item: string): string;
  map(value: string): string;
  object(schema: Schema, name: string): string;
}

/** What tells the members of a union apart, for their names. */
function tagOf({ properties = {} }: Schema): string {
  const tag = Object.values(properties).find((it) => it.enum?.length === 1 && typeof it.enum[0] === "string");
  return String(tag?.enum?.[0] ?? "")
    .split(/\W/)
    .map(capital)
    .join("");
}

export function typeOf(notation: Notation, schema: Schema, name: string): string {
  const union = (types: string[]): string => [...new Set(types)].join(" | ");
  const { $ref, allOf, items = {}, additionalProperties: values } = schema;
  const members = schema.anyOf ?? schema.oneOf;
  if ($ref) return notation.named(nameIn($ref));
  if (members) return union(members.map((member) => typeOf(notation, member, name + tagOf(member))));
  if (allOf?.slice(1).some((it) => it.properties))
    throw new Error(`${name} is an intersection, which has no notation.`);
  if (allOf?.[0]) return typeOf(notation, allOf[0], name);
  if (schema.enum || "const" in schema) return notation.literals(schema.enum ?? [schema.const]);
  const types = [schema.type ?? []].flat().map((type) => {
    if (type === "array") return notation.list(typeOf(notation, items, name));
    if (type !== "object") return notation.scalars[type] as string;
    if (Object.keys(schema.properties ?? {}).length > 0) return notation.object(schema, name);
    return notation.map(typeOf(notation, typeof values === "object" ? values : {}, name));
  });
  return union(types) || notation.any;
}
