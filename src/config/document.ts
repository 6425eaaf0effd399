import JSON5 from "json5";
import { limits } from "../limits/index.ts";
import { messageOf, Refusal } from "../refusal.ts";

export type Path = readonly (string | number)[];
export type Table = Record<string, unknown>;

/** Something to say about one place in a config. */
export interface Remark {
  path: Path;
  message: string;
}

const PROTOTYPE_KEYS = ["__proto__", "constructor", "prototype"];
const PROBLEMS_SHOWN = 20;

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, key) => (typeof value === "object" ? (value as Table | null)?.[key] : undefined), root);
}

/** Sets a value that is not set yet, making the objects on the way. Tells whether it did. */
export function setDefault(root: unknown, [key = "", ...rest]: Path, value: unknown): boolean {
  if (!isTable(root)) return false;
  if (rest.length > 0) {
    root[key] ??= {};
    return setDefault(root[key], rest, value);
  }
  if (root[key] !== undefined) return false;
  root[key] = value;
  return true;
}

/** The entries of an array or an object; nothing for any other value. */
export function entriesOf(value: unknown): [key: string | number, item: unknown][] {
  if (Array.isArray(value)) return [...value.entries()];
  return isTable(value) ? Object.entries(value) : [];
}

/** A copy of an array or an object with each value changed. Any other value is returned as it is. */
export function mapValues(value: unknown, change: (item: unknown, key: string | number) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item, index) => change(item, index));
  if (!isTable(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, change(item, key)]));
}

export function formatPath(path: Path): string {
  const steps = path.map((key) =>
    typeof key === "string" && /^[\w$*-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`,
  );
  return steps.join("").replace(/^\./, "");
}

export function invalidConfig(problems: Remark[]): Refusal {
  const lines = problems
    .slice(0, PROBLEMS_SHOWN)
    .map(({ path, message }) => `${formatPath(path) || "The config"} ${message}`);
  if (problems.length > PROBLEMS_SHOWN) lines.push(`There are ${problems.length - PROBLEMS_SHOWN} more problems.`);
  return new Refusal(400, "invalid_config", lines.join("\n"));
}

function refuse(path: Path, message: string): never {
  throw invalidConfig([{ path, message }]);
}

export function checkSize(text: string): void {
  if (text.length > limits.configBytes || new TextEncoder().encode(text).length > limits.configBytes) {
    refuse([], `is larger than the limit of ${limits.configBytes} bytes.`);
  }
}

/** Reads JSON5 into data that is safe to walk, and that JSON can hold without loss. */
export function parseDocument(text: string): unknown {
  checkSize(text);
  if (!text.trim()) refuse([], "is empty. Write {} for a config with only the defaults.");
  let document: unknown;
  try {
    document = JSON5.parse(text);
  } catch (error) {
    const cause = messageOf(error).replace(/^JSON5: /, "");
    refuse([], `is not valid JSON5: ${cause.replace(/(\d+):(\d+)$/, "line $1, column $2")}.`);
  }
  checkValue(document, [], { values: 0 });
  return document;
}

function checkValue(value: unknown, path: Path, seen: { values: number }): void {
  if (++seen.values > limits.configValues) refuse([], `has more than the limit of ${limits.configValues} values.`);
  if (path.length > limits.configDepth) refuse(path, `is nested more than ${limits.configDepth} levels deep.`);
  if (typeof value === "number") {
    if (!Number.isFinite(value)) refuse(path, "must be a finite number.");
    if (Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      refuse(path, "is a number too large to be exact. If it is an id, put it in quotes.");
    }
  }
  for (const [key, item] of entriesOf(value)) {
    if (String(key).length > limits.configKeyChars)
      refuse(path, `has a key of more than ${limits.configKeyChars} characters.`);
    if (PROTOTYPE_KEYS.includes(String(key))) refuse([...path, key], "is a reserved name. Choose another.");
    checkValue(item, [...path, key], seen);
  }
}

export function tablesAt(root: Table, path: Path): [key: string | number, table: Table][] {
  return entriesOf(valueAt(root, path)).filter((item): item is [string | number, Table] => isTable(item[1]));
}
