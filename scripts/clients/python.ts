import { type Schema, shapeOf } from "../../src/http/openapi/names.ts";
import { type Api, capital, fieldsOf, isOpen, type Method, type Notation, typeOf } from "./api.ts";

const KEYWORDS = /^(and|as|async|await|class|def|del|else|for|from|global|if|import|in|is|not|or|pass|return|with)$/;

const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const isIdentifier = (name: string): boolean => /^[a-z]\w*$/i.test(name) && !KEYWORDS.test(name);

function literal(value: unknown): string {
  if (value === null) return "None";
  return typeof value === "boolean" ? capital(String(value)) : JSON.stringify(value);
}

export function pythonTypes(api: Api): string {
  /** Python reads from the top, so a type is written when it is first used. */
  const written = new Map<string, string>();
  /** The private name of each nested object, by its shape. */
  const nested = new Map<string, string>();

  function typedDict(name: string, schema: Schema, owner: string): string {
    const canBeClass = Object.keys(schema.properties ?? {}).every(isIdentifier);
    const { base, fields } = fieldsOf(canBeClass ? api : { ...api, types: new Map() }, owner, schema);
    const typed = fields.map((field) => {
      const type = typeOf(notation, field.schema, name + capital(field.name.replace(/\W/g, "")));
      return [field.name, field.required ? type : `NotRequired[${type}]`];
    });
    if (!canBeClass) {
      return `${name} = TypedDict("${name}", {${typed.map(([key, type]) => `"${key}": ${type}`).join(", ")}})`;
    }
    const lines = typed.map(([key, type]) => `\n    ${key}: ${type}`).join("");
    return `class ${name}(${base ? notation.named(base) : "TypedDict"}):${lines || " ..."}`;
  }

  let owners: string[] = [];
  const notation: Notation = {
    scalars: { string: "str", number: "float", integer: "int", boolean: "bool", null: "None" },
    any: "Any",
    named(name) {
      if (written.has(name)) return name;
      const schema = api.types.get(name) as Schema;
      owners = [name, ...owners];
      const isClass = Object.keys(schema.properties ?? {}).length > 0 && !isOpen(schema);
      written.set(
        name,
        isClass ? typedDict(name, schema, name) : `${name}: TypeAlias = ${typeOf(notation, schema, name)}`,
      );
      owners = owners.slice(1);
      return name;
    },
    literals: (values) => `Literal[${values.map(literal).join(", ")}]`,
    list: (item) => `list[${item}]`,
    map: (value) => `dict[str, ${value}]`,
    object(schema, hint) {
      // mypy lets no TypedDict take further keys: it lacks the `extra_items` of PEP 728.
      if (isOpen(schema)) return notation.map(notation.any);
      const known = nested.get(shapeOf(schema));
      if (known) return known;
      let name = hint.replace(/^_?/, "_");
      while ([...nested.values()].includes(name)) name += "_";
      nested.set(shapeOf(schema), name);
      written.set(name, typedDict(name, schema, owners[0] as string));
      return name;
    },
  };

  for (const name of api.types.keys()) notation.named(name);
  return [
    '"""The shapes of Covey\'s requests, answers and events. Each is a plain dict, with the keys of the HTTP API."""',
    "from typing import Any, Literal, NotRequired, TypeAlias, TypedDict",
    `${[...written.values()].join("\n")}\n`,
  ].join("\n\n");
}

function returned({ kind, type }: Method["result"], isAsync: boolean): string {
  if (kind === "download") return "httpx.Response";
  if (kind === "json") return type ? `t.${type}` : "None";
  return `${isAsync ? "Async" : ""}${capital(kind)}[t.${type}]`;
}

function method({ id, summary, line, pathNames, body, query, retry, result }: Method, isAsync: boolean): string {
  const path = pathNames.map(snakeCase);
  const parameters = [
    "self",
    ...path.map((name) => `${name}: str`),
    body && `body: ${body.type ? `t.${body.type}` : "str | bytes"}${body.required ? "" : " | None = None"}`,
    retry === "keyed" && "*, idempotency_key: str | None = None",
    query && `**query: Unpack[t.${query.type}]`,
  ];
  const call = [
    `"${line}"`,
    path.length > 0 && `[${path.join(", ")}]`,
    body?.type && `json=body${body.required ? "" : " or {}"}`,
    body && !body.type && `content=body, media_type="${body.mediaType}"`,
    query && "query=query",
    retry !== "always" && `retry="${retry}"`,
    retry === "keyed" && "key=idempotency_key",
  ];
  const waits = isAsync && ["json", "download"].includes(result.kind);
  return [
    `    ${waits ? "async " : ""}def ${snakeCase(id)}(${parameters.filter(Boolean).join(", ")}) -> ${returned(result, isAsync)}:`,
    `        """${summary}."""`,
    `        return ${waits ? "await " : ""}self._${result.kind}(Call(${call.filter(Boolean).join(", ")}))`,
  ].join("\n");
}

export function pythonMethods({ methods }: Api): string {
  return `# mypy: disable-error-code="no-any-return"
from typing import Unpack

import httpx

from . import types as t
from ._async import AsyncEvents, AsyncPages, AsyncTransport
from ._call import Call
from ._sync import Events, Pages, Transport

class Operations(Transport):
${methods.map((it) => method(it, false)).join("\n")}

class AsyncOperations(AsyncTransport):
${methods.map((it) => method(it, true)).join("\n")}
`;
}
