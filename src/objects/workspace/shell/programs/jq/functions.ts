import { Buffer } from "node:buffer";
import { toBytes, toText } from "../../bytes.ts";
import { Unsupported } from "../errors.ts";
import { Pattern } from "../pattern.ts";
import { bounded, type Process } from "../process.ts";
import { compare, describe, fail, isTrue, type Json, parseAll, sortedKeys, stringify, typeOf } from "./json.ts";
import { contains, deletePaths, entriesOf, operate, setPath } from "./operations.ts";

const text = (value: Json): string => (typeof value === "string" ? value : fail(`${describe(value)} is not a string`));
const number = (value: Json): number =>
  typeOf(value) === "number" ? Number(value) : fail(`${describe(value)} number required`);
export const array = (value: Json): Json[] =>
  Array.isArray(value) ? value : fail(`${describe(value)} is not an array`);
const valuesOf = (value: Json): Json[] => Array.from(entriesOf(value), ([, item]) => item);
const show = (value: Json): string => (typeof value === "string" ? value : stringify(value));

function row(cells: Json[], separator: string, quote: (text: string) => string, none = ""): string {
  const cell = (it: Json): string =>
    it === null
      ? none
      : typeof it === "object"
        ? fail(`${describe(it)} is not valid here`)
        : typeof it === "string"
          ? quote(it)
          : stringify(it);
  return cells.reduce<string>((line, it, at) => bounded(line + (at > 0 ? separator : "") + cell(it)), "");
}

function groups(values: Json, keys: Json): Json[][] {
  const order = array(values)
    .map((value, at) => ({ value, key: array(keys)[at] ?? null }))
    .sort((a, b) => compare(a.key, b.key));
  const result: Json[][] = [];
  for (const [at, { value, key }] of order.entries()) {
    if (at === 0 || compare(key, order[at - 1]?.key ?? null) !== 0) result.push([]);
    result.at(-1)?.push(value);
  }
  return result;
}

function matches(process: Process, input: Json, source: Json, given: Json): Json[] {
  const [subject, flags] = [text(input), text(given ?? "")];
  if (/[^gi]/.test(flags)) throw new Unsupported(`the flags ${flags}`);
  const pattern = new Pattern(text(source), { dialect: "perl", ignoreCase: flags.includes("i") }, process.meter);
  const names = [
    ...text(source)
      .replace(/\\.|\[[^\]]*\]/g, "")
      .matchAll(/\((?:\?<(\w+)>|(?!\?))/g),
  ].map((it) => it[1] ?? null);
  const size = (part: string): number => [...part].length;
  const found = pattern.all(subject).take(flags.includes("g") ? Infinity : 1);
  return Array.from(found, ({ start, groups: [string = "", ...rest] }) => {
    const captures = rest.map((it, at) =>
      objectOf({ length: size(it ?? ""), string: it ?? null, name: names[at] ?? null }),
    );
    return objectOf({ offset: size(subject.slice(0, start)), length: size(string), string, captures });
  });
}

export function objectOf(record: Record<string, Json>): Map<string, Json> {
  return new Map(Object.entries(record));
}

function only(process: Process, input: Json): Json {
  const [value, ...more] = parseAll(text(input), process);
  return value === undefined || more.length > 0 ? fail(`Cannot parse '${input}' as JSON`) : value;
}

function keysOf(input: Json, isSorted: boolean): Json[] {
  return input instanceof Map && isSorted ? sortedKeys(input) : Array.from(entriesOf(input), ([key]) => key);
}

const TSV: Record<string, string> = { "\t": "\\t", "\n": "\\n", "\r": "\\r", "\\": "\\\\" };
const HTML: Record<string, string> = { "<": "&lt;", ">": "&gt;", "&": "&amp;", "'": "&apos;", '"': "&quot;" };
const MATH = {
  floor: Math.floor,
  ceil: Math.ceil,
  sqrt: Math.sqrt,
  fabs: Math.abs,
  log: Math.log,
  log2: Math.log2,
  log10: Math.log10,
  exp: Math.exp,
};

export type Native = (input: Json, first: Json, second: Json) => Json;

/** The functions from values to one value, by their names and their numbers of arguments. */
export function nativeFunctions(process: Process): Record<string, Native> {
  return {
    ...Object.fromEntries(
      Object.entries(MATH).map(([name, work]) => [`${name}/0`, (input: Json) => work(number(input))]),
    ),
    "round/0": (input) => Math.sign(number(input)) * Math.round(Math.abs(number(input))),
    "pow/2": (_, base, exponent) => number(base) ** number(exponent),
    "infinite/0": () => Infinity,
    "now/0": () => Date.now() / 1000,
    "not/0": (input) => !isTrue(input),
    "type/0": typeOf,
    "error/1": (_, value) => fail(value),
    "length/0": (input) => {
      if (typeof input === "boolean") return fail(`${describe(input)} has no length`);
      if (input instanceof Map) return input.size;
      return typeof input === "string"
        ? [...input].length
        : Array.isArray(input)
          ? input.length
          : Math.abs(Number(input));
    },
    "keys/0": (input) => keysOf(input, true),
    "keys_unsorted/0": (input) => keysOf(input, false),
    "has/1": (input, key) =>
      input instanceof Map ? input.has(text(key)) : number(key) >= 0 && number(key) < array(input).length,
    "contains/1": (a, b) =>
      typeOf(a) === typeOf(b)
        ? contains(a, b)
        : fail(`${describe(a)} and ${describe(b)} cannot have their containment checked`),
    "add/0": (input) => {
      const values = valuesOf(input);
      return values.length > 0 && values.every(Array.isArray)
        ? values.flat()
        : values.reduce((sum, it) => operate("+", sum, it), null);
    },
    "setpath/2": (input, path, value) => setPath(input, array(path), value),
    "delpaths/1": (input, paths) => (array(paths).length > 0 ? deletePaths(input, array(paths).map(array)) : input),
    "_groups/1": groups,
    "_object/0": (pairs) => new Map(array(pairs).map((pair) => [text(array(pair)[0] ?? null), array(pair)[1] ?? null])),
    "_matches/2": (input, source, flags) => matches(process, input, source, flags),
    "reverse/0": (input) =>
      typeof input === "string" ? [...input].reverse().join("") : array(input ?? []).toReversed(),
    "tostring/0": show,
    "tojson/0": (input) => stringify(input),
    "fromjson/0": (input) => only(process, input),
    "tonumber/0": (input) =>
      typeof input === "string" && /^\s*[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?\s*$/i.test(input)
        ? Number(input)
        : number(input),
    "ascii_downcase/0": (input) => text(input).replace(/[A-Z]+/g, (it) => it.toLowerCase()),
    "ascii_upcase/0": (input) => text(input).replace(/[a-z]+/g, (it) => it.toUpperCase()),
    "explode/0": (input) => Array.from(text(input), (it) => it.codePointAt(0) ?? 0),
    "implode/0": (input) =>
      array(input)
        .map((it) => String.fromCodePoint(number(it)))
        .join(""),
    "startswith/1": (input, start) => text(input).startsWith(text(start)),
    "endswith/1": (input, end) => text(input).endsWith(text(end)),
    "split/1": (input, separator) => operate("/", text(input), text(separator)),
    "join/1": (input, separator) => row(valuesOf(input), text(separator), String),
    "todate/0": (input) => new Date(number(input) * 1000).toISOString().replace(/\.\d+/, ""),
    "fromdate/0": (input) =>
      /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/.test(text(input))
        ? Date.parse(text(input)) / 1000
        : fail(`date "${input}" does not match format "%Y-%m-%dT%H:%M:%SZ"`),
    "@text/0": show,
    "@json/0": (input) => stringify(input),
    "@csv/0": (input) => row(array(input), ",", (it) => `"${it.replaceAll('"', '""')}"`),
    "@tsv/0": (input) => row(array(input), "\t", (it) => it.replace(/[\t\n\r\\]/g, (found) => TSV[found] as string)),
    "@sh/0": (input) =>
      row(Array.isArray(input) ? input : [input], " ", (it) => `'${it.replaceAll("'", "'\\''")}'`, "null"),
    "@html/0": (input) => show(input).replace(/[<>&'"]/g, (it) => HTML[it] as string),
    "@uri/0": (input) => encodeURIComponent(show(input)),
    "@base64/0": (input) => toBytes(show(input)).toString("base64"),
    "@base64d/0": (input) => toText(Buffer.from(show(input), "base64")),
  };
}

const KINDS = ["array", "object", "string", "number", "boolean", "null"];

/** The functions that are simplest to say in the language itself. */
export const DEFINITIONS = `
${KINDS.map((kind) => `def ${kind}s: if type == "${kind}" then . else empty end;`).join("\n")}
def select(f): if f then . else empty end;
def map(f): [.[] | f];
def error: error(.);
def env: $ENV;
def values: select(. != null);
def iterables: arrays, objects;
def scalars: select(type | . != "array" and . != "object");
def recurse(f): ., (f | recurse(f));
def recurse: recurse(.[]?);
def range($end): range(0; $end; 1);
def range($start; $end): range($start; $end; 1);
def first(f): limit(1; f);
def last(f): reduce f as $item (null; $item);
def first: .[0];
def last: .[-1];
def nth($n): .[$n];
def isempty(f): [first(f)] == [];
def any(each; f): isempty(each | select(f)) | not;
def all(each; f): isempty(each | select(f | not));
def any(f): any(.[]; f);
def all(f): all(.[]; f);
def any: any(.);
def all: all(.);
def IN(f): . as $item | any(f; . == $item);
def INDEX(each; key): [each | [(key | tostring), .]] | _object;
def INDEX(key): INDEX(.[]; key);
def in($whole): . as $key | $whole | has($key);
def inside($whole): . as $part | $whole | contains($part);
def until(done; next): if done then . else next | until(done; next) end;
def while(going; next): select(going) | ., (next | while(going; next));
def del(f): delpaths([path(f)]);
def paths: path(recurse) | select(length > 0);
def paths(f): path(recurse | select(f)) | select(length > 0);
def leaf_paths: paths(scalars);
def map_values(f): .[] |= f;
def walk(f): (if type == "array" then map(walk(f)) elif type == "object" then map_values(walk(f)) else . end) | f;
def to_entries: [keys_unsorted[] as $key | {$key, value: .[$key]}];
def from_entries: map([.key // .name // .Key // .Name, if has("value") then .value else .Value end]) | _object;
def with_entries(f): to_entries | map(f) | from_entries;
def group_by(f): _groups(map([f]));
def sort_by(f): [group_by(f)[][]];
def unique_by(f): group_by(f) | map(first);
def min_by(f): sort_by(f) | first;
def max_by(f): sort_by(f) | last;
def sort: sort_by(.);
def unique: unique_by(.);
def min: min_by(.);
def max: max_by(.);
def flatten($depth): [.[] | if type == "array" and $depth > 0 then flatten($depth - 1)[] else . end];
def flatten: flatten(infinite);
def transpose: [range(map(length) | max // 0) as $n | map(.[$n])];
def indices($part): if . == null then null elif type == "array" and ($part | type) != "array" then indices([$part])
  else [range(length) as $n | select(.[$n:$n + ($part | length)] == $part) | $n] end;
def index($part): indices($part) | first;
def rindex($part): indices($part) | last;
def ltrimstr($start): if type == "string" and startswith($start) then .[$start | length:] else . end;
def rtrimstr($end): if type == "string" and endswith($end) then .[:length - ($end | length)] else . end;
def todateiso8601: todate;
def fromdateiso8601: fromdate;
def _named: [.captures[] | select(.name) | [.name, .string]] | _object;
def match($re; $flags): _matches($re; $flags)[];
def test($re; $flags): _matches($re; $flags) != [];
def capture($re; $flags): match($re; $flags) | _named;
def scan($re): match($re; "g") | if .captures == [] then .string else [.captures[].string] end;
def split($re; $flags): . as $text | [0, (match($re; "g" + $flags) | .offset, .offset + .length), null]
  | [range(0; length; 2) as $n | $text[.[$n]:.[$n + 1]]];
def sub($re; new; $flags): . as $text | reduce match($re; $flags) as $m (["", 0];
  [.[0] + $text[.[1]:$m.offset] + ($m | _named | new), $m.offset + $m.length]) | .[0] + $text[.[1]:];
def gsub($re; new; $flags): sub($re; new; "g" + $flags);
def match($re): match($re; null);
def test($re): test($re; null);
def capture($re): capture($re; null);
def splits($re): split($re; null)[];
def sub($re; new): sub($re; new; null);
def gsub($re; new): gsub($re; new; null);
`;
