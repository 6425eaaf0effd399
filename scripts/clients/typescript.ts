import type { Schema } from "../../src/http/openapi/names.ts";
import { type Api, type Field, fieldsOf, isOpen, type Method, type Notation, typeOf } from "./api.ts";

/** With `unknown`, a value whose type is an interface would not fit. */
const FURTHER_FIELDS = "[field: string]: any";

function notationFor(api: Api): Notation {
  const notation: Notation = {
    scalars: { string: "string", number: "number", integer: "number", boolean: "boolean", null: "null" },
    any: "unknown",
    named: (name) => name,
    literals: (values) => values.map((value) => JSON.stringify(value)).join(" | "),
    list: (item) => (/^\w+$/.test(item) ? `${item}[]` : `Array<${item}>`),
    map: (value) => `Record<string, ${value}>`,
    object(schema, name) {
      const { base, fields } = fieldsOf(api, name, schema);
      const members = fields.map((field) => member(notation, field, name));
      if (isOpen(schema)) members.push(FURTHER_FIELDS);
      return `${base ? `${base} & ` : ""}{ ${members.join("; ")} }`;
    },
  };
  return notation;
}

function member(notation: Notation, { name, schema, required }: Field, owner: string): string {
  return `${/^\w+$/.test(name) ? name : JSON.stringify(name)}${required ? "" : "?"}: ${typeOf(notation, schema, owner)}`;
}

const comment = (text: string | undefined): string => (text ? `  /** ${text.replaceAll("*/", "*\\/")}. */\n` : "");

function declaration(api: Api, name: string, schema: Schema): string {
  const notation = notationFor(api);
  const members = (schema.oneOf ?? []).map((it) => `\n${comment(it.description)}  | ${typeOf(notation, it, name)}`);
  if (members.length > 0) return `export type ${name} =${members.join("")};`;
  const { base, fields } = fieldsOf(api, name, schema);
  if (!fields.some((field) => field.schema.description) && fields.length < 6) {
    return `export type ${name} = ${typeOf(notation, schema, name)};`;
  }
  const lines = fields.map((field) => `${comment(field.schema.description)}  ${member(notation, field, name)};\n`);
  if (isOpen(schema)) lines.push(`  ${FURTHER_FIELDS};\n`);
  return `export interface ${name}${base ? ` extends ${base}` : ""} {\n${lines.join("")}}`;
}

function method({ id, summary, line, pathNames, body, query, retry, result }: Method): string {
  const options = [query && `t.${query.type}`, retry === "keyed" ? "KeyedOptions" : "Options"]
    .filter(Boolean)
    .join(" & ");
  const parameters = [
    ...pathNames.map((name) => `${name}: string`),
    ...(body ? [`body: ${body.type ? `t.${body.type}` : "Bytes"}${body.required ? "" : " = {}"}`] : []),
    `options${query?.required ? "" : "?"}: ${options}`,
  ];
  const call = [
    `line: "${line}"`,
    pathNames.length > 0 && `path: [${pathNames.join(", ")}]`,
    body && (body.type ? "json: body" : `bytes: body, mediaType: "${body.mediaType}"`),
    retry !== "always" && `retry: "${retry}"`,
    "options",
  ];
  const type = result.kind === "download" ? "" : `<${result.type ? `t.${result.type}` : "void"}>`;
  const sending = `this.${result.kind}${type}({ ${call.filter(Boolean).join(", ")} })`;
  return `${comment(summary)}  ${id}(${parameters.join(", ")}) { return ${sending}; }`;
}

export function typescriptTypes(api: Api): string {
  return [...api.types].map(([name, schema]) => `${declaration(api, name, schema)}\n`).join("");
}

export function typescriptMethods({ methods }: Api): string {
  return `import type * as t from "./generated.ts";
import { type Bytes, type KeyedOptions, type Options, Transport } from "./transport.ts";

export class Operations extends Transport {
${methods.map(method).join("\n")}
}
`;
}
