import type { z } from "zod";
import { nearMiss } from "../../../text/near-miss.ts";
import { forgive } from "../tools/forgive.ts";
import { isObject, propertiesOf, type Schema } from "../tools/json-schema.ts";
import type { Tool } from "../tools/tool.ts";
import { jsonSchemaOf, withoutBlanks } from "./toolbox.ts";

type Checkable = Pick<Tool, "name" | "parameters" | "accepted" | "aliases" | "verbatim" | "server" | "fromApp">;

/** To go on without one of these would give the work more than its caller allowed. */
const GUARDS = ["budget", "tools", "toolsAllow", "sandbox"];
const TOLD_FAULTS = 5;
const TOLD_WARNINGS = 20;
const TOLD_CHARS = 60;

interface Unknown {
  /** The path of the object that holds it, with its closing dot. */
  within: string;
  name: string;
  known: string[];
  /** The schema refuses it. */
  isRefused: boolean;
  /** It is in a guard that is left with no field. */
  emptiesGuard: boolean;
}

function renamed(value: unknown, aliases: Record<string, string>, depth = 0): unknown {
  if (Array.isArray(value)) return depth < 2 ? value.map((it) => renamed(it, aliases, depth + 1)) : value;
  // An object one level down is data, such as a script's variables.
  if (!isObject(value) || depth === 1) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, it]) => {
      const usual = Object.hasOwn(aliases, name) ? (aliases[name] as string) : name;
      return it === null ? [] : [[(value[usual] ?? null) === null ? usual : name, renamed(it, aliases, depth + 1)]];
    }),
  );
}

/** The fields that the schema does not name. An object that says what its other fields hold has none. */
function unknownFields(value: unknown, schema: unknown, within = ""): Unknown[] {
  if (!isObject(schema)) return [];
  if (Array.isArray(value)) return value.flatMap((it, index) => unknownFields(it, schema.items, `${within}${index}.`));
  if (!isObject(value) || !isObject(schema.properties)) return [];
  const properties = propertiesOf(schema);
  const known = Object.keys(properties);
  const { additionalProperties, patternProperties, anyOf, oneOf, allOf } = schema;
  const isOpen = Boolean(additionalProperties || patternProperties || anyOf || oneOf || allOf);
  const given = Object.keys(value).filter((name) => (value[name] ?? "") !== "");
  const emptiesGuard = isInGuard(within) && !given.some((name) => known.includes(name));
  return given.flatMap((name) => {
    if (known.includes(name)) return unknownFields(value[name], properties[name], `${within}${name}.`);
    return isOpen ? [] : [{ within, name, known, emptiesGuard, isRefused: additionalProperties === false }];
  });
}

function isInGuard(within: string): boolean {
  return GUARDS.includes(within.split(".").at(-2) ?? "");
}

function quoted({ within, name }: Unknown): string {
  return `\`${within}${name.slice(0, TOLD_CHARS).toWellFormed()}\``;
}

function lostGuard(field: Unknown): string[] {
  const { within, name, known, emptiesGuard } = field;
  const meant = nearMiss(name, known);
  if (meant && (GUARDS.includes(meant) || isInGuard(within)))
    return [`${quoted(field)} is not a parameter. Write \`${within}${meant}\`.`];
  return emptiesGuard
    ? [`${quoted(field)} is not a parameter. \`${within.slice(0, -1)}\` takes ${known.join(", ")}.`]
    : [];
}

function warningOf(tool: Checkable, field: Unknown): string {
  const meant = nearMiss(field.name, field.known);
  const fate = tool.server || tool.fromApp ? "and the server may have ignored it" : "and was ignored";
  return `${quoted(field)} is not supported by ${tool.name}, ${fate}.${meant ? ` Did you mean \`${meant}\`?` : ""}`;
}

function faultOf(issue: z.core.$ZodIssue): string {
  const where = issue.path.join(".") || "arguments";
  if (issue.code === "invalid_union") {
    const forms = issue.errors.flat().flatMap((it) => {
      if (it.code === "invalid_value") return it.values.map((value) => JSON.stringify(value));
      return it.code === "invalid_type" ? `a ${it.expected}` : it.message;
    });
    if (forms.length > 0) return `${where}: expected ${forms.join(" or ")}`;
  }
  if (issue.code !== "invalid_type" || issue.expected === "never") return `${where}: ${issue.message}`;
  if (issue.input === undefined) return `${where}: it is required`;
  const expected = { record: "object", int: "integer" }[issue.expected as string] ?? issue.expected;
  const got = isObject(issue.input) ? "an object" : Array.isArray(issue.input) ? "a list" : JSON.stringify(issue.input);
  return `${where}: expected ${expected}, received ${got.slice(0, TOLD_CHARS).toWellFormed()}`;
}

/** Reads a call's arguments. It mends what has one reading, refuses what has not, and warns of what it leaves out. */
export function checkArguments(
  tool: Checkable,
  input: unknown,
): { args: unknown; warnings: string[] } | { error: string } {
  const schema: Schema = tool.accepted?.() ?? jsonSchemaOf(tool.parameters);
  // The first pass opens JSON in strings, in which there may be aliases; the second mends the aliases' values.
  const mended = tool.aliases ? renamed(forgive(input, schema), tool.aliases) : input;
  const given = withoutBlanks(forgive(mended, schema), tool.verbatim);
  const unknown = unknownFields(given, schema);
  const parsed = tool.parameters.safeParse(given, { reportInput: true });
  const lost = tool.server || tool.fromApp ? [] : unknown.flatMap(lostGuard);
  const warnings = unknown.filter((field) => !field.isRefused).map((field) => warningOf(tool, field));
  if (parsed.success && lost.length === 0) {
    const more = warnings.splice(TOLD_WARNINGS).length;
    return {
      args: parsed.data,
      warnings: more > 0 ? [...warnings, `The same goes for ${more} more fields.`] : warnings,
    };
  }
  const faults = [...(parsed.error?.issues.slice(0, TOLD_FAULTS).map(faultOf) ?? []), ...lost].slice(0, TOLD_FAULTS);
  // A missing parameter is often there under a wrong name.
  const strays = lost.length > 0 ? [] : unknown.slice(0, TOLD_FAULTS).map(quoted);
  const hint = strays.length > 0 ? `. It has no ${strays.join(" or ")}.` : "";
  return { error: `Bad arguments for ${tool.name}. ${faults.join("; ")}${hint}` };
}
