import { limits } from "../../../../../limits/index.ts";
import { Unsupported } from "../errors.ts";
import { bounded } from "../process.ts";
import { compare, describe, fail, type Json, typeOf } from "./json.ts";

function range(length: number, slice: Map<string, Json>): [number, number] {
  const place = (given: Json | undefined, otherwise: number): number =>
    typeof given === "number" ? Math.max(0, Math.min(length, given < 0 ? length + given : given)) : otherwise;
  const start = Math.floor(place(slice.get("start"), 0));
  return [start, Math.max(start, Math.ceil(place(slice.get("end"), length)))];
}

/** A slice's key is an object with `start` and `end`. */
export function index(value: Json, key: Json): Json {
  if (value === null && ["string", "number", "object"].includes(typeOf(key))) return null;
  if (value instanceof Map && typeof key === "string") return value.get(key) ?? null;
  if (Array.isArray(value) && typeof key === "number") return value.at(key) ?? null;
  if (Array.isArray(value) && key instanceof Map) return value.slice(...range(value.length, key));
  if (typeof value === "string" && key instanceof Map)
    return [...value].slice(...range([...value].length, key)).join("");
  if (Array.isArray(value) && Array.isArray(key)) throw new Unsupported("an array as an index");
  return fail(`Cannot index ${typeOf(value)} with ${typeof key === "string" ? `"${key}"` : typeOf(key)}`);
}

export function entriesOf(value: Json): Iterable<[Json, Json]> {
  return Array.isArray(value) || value instanceof Map
    ? value.entries()
    : fail(`Cannot iterate over ${describe(value)}`);
}

export function setPath(value: Json, [key, ...rest]: Json[], given: Json): Json {
  if (key === undefined) return given;
  const changed = setPath(index(value, key), rest, given);
  if (typeof key === "string") return new Map(value as Map<string, Json> | null).set(key, changed);
  const array = value === null ? [] : Array.isArray(value) ? value : fail("Cannot update a slice of a string");
  if (key instanceof Map) {
    const [start, end] = range(array.length, key);
    return Array.isArray(changed)
      ? [...array.slice(0, start), ...changed, ...array.slice(end)]
      : fail("A slice needs an array");
  }
  const at = Math.trunc(Number(key) < 0 ? array.length + Number(key) : Number(key));
  if (at < 0 || at > array.length + limits.execSteps) fail("Out of bounds array index");
  return Array.from({ length: Math.max(array.length, at + 1) }, (_, n) => (n === at ? changed : (array[n] ?? null)));
}

export function deletePaths(value: Json, paths: Json[][]): Json {
  if (value === null || paths.some((path) => path.length === 0)) return null;
  const below = new Map<Json, Json[][]>();
  for (const [key = null, ...rest] of paths) {
    index(value, key);
    const { length } = value as Json[];
    const [start, end] = key instanceof Map ? range(length, key) : [0, 1];
    if (key instanceof Map && rest.length > 0) throw new Unsupported("deleting inside a slice");
    for (let at = start; at < end; at++) {
      const name = key instanceof Map ? at : typeof key === "number" && key < 0 ? length + key : key;
      below.set(name, [...(below.get(name) ?? []), rest]);
    }
  }
  const kept = [...entriesOf(value)]
    .filter(([key]) => !below.get(key)?.some((rest) => rest.length === 0))
    .map(([key, item]) => [key as string, below.has(key) ? deletePaths(item, below.get(key) ?? []) : item] as const);
  return Array.isArray(value) ? kept.map(([, item]) => item) : new Map(kept);
}

function merge(a: Map<string, Json>, b: Map<string, Json>): Json {
  const merged = new Map(a);
  for (const [key, value] of b) {
    const old = a.get(key);
    merged.set(key, old instanceof Map && value instanceof Map ? merge(old, value) : value);
  }
  return merged;
}

const VERBS: Record<string, string> = {
  "+": "added",
  "-": "subtracted",
  "*": "multiplied",
  "/": "divided",
  "%": "divided",
};

export function operate(operator: string, a: Json, b: Json): Json {
  if (!(operator in VERBS)) {
    const order = compare(a, b);
    return (order < 0 ? /<|!/ : order > 0 ? />|!/ : /^[^!]=/).test(operator);
  }
  const refuse = (why = ""): never => fail(`${describe(a)} and ${describe(b)} cannot be ${VERBS[operator]}${why}`);
  if (typeOf(a) === "number" && typeOf(b) === "number") {
    const [x, y] = operator === "%" ? [Math.trunc(Number(a)), Math.trunc(Number(b))] : [Number(a), Number(b)];
    if (y === 0 && "/%".includes(operator)) refuse(" because the divisor is zero");
    return operator === "+"
      ? x + y
      : operator === "-"
        ? x - y
        : operator === "*"
          ? x * y
          : operator === "/"
            ? x / y
            : x % y;
  }
  if (operator === "+" && (a === null || b === null)) return a ?? b;
  if (typeof a === "string" && typeof b === "string") {
    if (operator === "+") return bounded(a + b);
    if (operator === "/") return a === "" ? [] : b === "" ? [...a] : a.split(b);
  }
  if (typeof a === "string" && typeof b === "number" && operator === "*")
    return b > 0 ? bounded(a.repeat(Math.max(1, b))) : null;
  if (Array.isArray(a) && Array.isArray(b)) {
    if (operator === "+") return a.concat(b);
    if (operator === "-") return a.filter((item) => !b.some((other) => compare(item, other) === 0));
  }
  if (a instanceof Map && b instanceof Map) {
    if (operator === "+") return new Map([...a, ...b]);
    if (operator === "*") return merge(a, b);
  }
  return refuse();
}

export function contains(a: Json, b: Json): boolean {
  if (typeOf(a) !== typeOf(b)) return false;
  if (a instanceof Map && b instanceof Map)
    return [...b].every(([key, value]) => a.has(key) && contains(a.get(key) ?? null, value));
  if (Array.isArray(a) && Array.isArray(b)) return b.every((wanted) => a.some((item) => contains(item, wanted)));
  return typeof a === "string" ? a.includes(b as string) : compare(a, b) === 0;
}
