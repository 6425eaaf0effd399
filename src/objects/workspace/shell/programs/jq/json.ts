import { compareTexts } from "../../bytes.ts";
import { bounded, type Process } from "../process.ts";
import { Scanner } from "../scanner.ts";

/** An object is a `Map`, which keeps the order of all keys. A `bigint` is an id that a double would round. */
export type Json = null | boolean | number | bigint | string | Json[] | Map<string, Json>;

/** What `try` catches. */
export class JqError extends Error {
  readonly value: Json;

  constructor(value: Json) {
    super(typeof value === "string" ? value : `${stringify(value)} (not a string)`);
    this.value = value;
  }
}

export function fail(value: Json): never {
  throw new JqError(value);
}

export function typeOf(value: Json): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value === "bigint" ? "number" : typeof value;
}

export function describe(value: Json): string {
  const text = stringify(value);
  return `${typeOf(value)} (${text.length > 14 ? `${text.slice(0, 11)}...` : text})`;
}

export function isTrue(value: Json): boolean {
  return value !== null && value !== false;
}

export function sortedKeys(object: Map<string, Json>): string[] {
  return [...object.keys()].sort(compareTexts);
}

const ORDER = ["null", "boolean", "number", "string", "array", "object"];

export function compare(a: Json, b: Json): number {
  if (typeOf(a) !== typeOf(b)) return ORDER.indexOf(typeOf(a)) - ORDER.indexOf(typeOf(b));
  if (typeof a === "string") return compareTexts(a, b as string);
  if (a instanceof Map && b instanceof Map) {
    const keys = sortedKeys(a);
    const [left, right] = [a, b].map((object) => keys.map((key) => object.get(key) ?? null));
    return compare(keys, sortedKeys(b)) || compare(left as Json, right as Json);
  }
  if (!Array.isArray(a) || !Array.isArray(b))
    return (a as number) < (b as number) ? -1 : Number((a as number) > (b as number));
  for (let at = 0; at < Math.min(a.length, b.length); at++) {
    const order = compare(a[at] as Json, b[at] as Json);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}

export function stringify(value: Json, indent = "", isSorted = false, margin = "\n"): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number" && !Number.isNaN(value)) {
    const finite = Math.max(-Number.MAX_VALUE, Math.min(value, Number.MAX_VALUE));
    const isLong = finite !== 0 && (Math.abs(finite) < 1e-4 || Math.abs(finite) >= 1e17);
    return isLong ? finite.toExponential().replace(/e([+-])(\d)$/, "e$10$2") : String(finite);
  }
  if (typeof value !== "object" || value === null) return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
  const [inner, outer] = indent ? [margin + indent, margin] : ["", ""];
  const entries: [string, Json][] = Array.isArray(value)
    ? value.map((item) => ["", item])
    : (isSorted ? sortedKeys(value) : [...value.keys()]).map((key) => [
        `${JSON.stringify(key)}:${indent && " "}`,
        value.get(key) ?? null,
      ]);
  let body = "";
  for (const [label, item] of entries)
    body = bounded(`${body}${body && ","}${inner}${label}${stringify(item, indent, isSorted, inner)}`);
  if (body !== "") body += outer;
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}

const TOKEN = /\s*(?:"[^"\\]*(?:\\.[^"\\]*)*"|[-+.\w]+|\S)?/y;

/** The values of a text, one after another. */
export function* parseAll(text: string, process: Process): Generator<Json> {
  const scanner = new Scanner(text);
  let count = 0;
  const next = (): string => (scanner.take(TOKEN) as string).trimStart();
  const invalid = (): never => fail(`parse error: invalid JSON text before character ${scanner.at}`);
  function members(end: string, add: (token: string) => void): void {
    let token = next();
    if (token === end) return;
    for (add(token), token = next(); token === ","; token = next()) add(next());
    if (token !== end) invalid();
  }
  function read(token: string): Json {
    process.hold(++count);
    if (token === "[") {
      const array: Json[] = [];
      members("]", (first) => array.push(read(first)));
      return array;
    }
    if (token === "{") {
      const object = new Map<string, Json>();
      members("}", (key) =>
        key.startsWith('"') && next() === ":" ? object.set(read(key) as string, read(next())) : invalid(),
      );
      return object;
    }
    if (/^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token))) return BigInt(token);
    try {
      return JSON.parse(token);
    } catch {
      return invalid();
    }
  }
  for (let token = next(); token !== ""; token = next()) yield read(token);
}
