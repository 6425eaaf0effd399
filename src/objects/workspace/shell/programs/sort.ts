import { compareTexts } from "../bytes.ts";
import { Failure, Unsupported } from "./errors.ts";
import type { Options } from "./options.ts";
import type { Process } from "./process.ts";

const ORDERS = "bfghnrV";

interface Key {
  of(line: string): string | number;
  flags: string;
}

/** Where each field starts and ends. Without a separator, a field has the blanks before it. */
function spans(line: string, separator: string | undefined): [number, number][] {
  let end = separator ? -1 : 0;
  const fields = separator ? line.split(separator) : (line.match(/[ \t]*[^ \t]+|[ \t]+/g) ?? []);
  return fields.map(({ length }) => {
    const start = end + (separator ? 1 : 0);
    end = start + length;
    return [start, end];
  });
}

function sortValue(text: string, flags: string): string | number {
  if (flags.includes("g")) return Number.isNaN(Number.parseFloat(text)) ? -Number.MAX_VALUE : Number.parseFloat(text);
  if (flags.includes("V")) return versionKey(text);
  if (!/[nh]/.test(flags)) return flags.includes("f") ? text.replace(/[a-z]+/g, (it) => it.toUpperCase()) : text;
  const [, digits = "0", unit = ""] = /^\s*(-?(?:\d+\.?\d*|\.\d+))([kKMGTP]?)/.exec(text) ?? [];
  return Number(digits) * (flags.includes("h") && unit ? 1e6 ** ("KMGTP".indexOf(unit.toUpperCase()) + 1) : 1);
}

/** Numbers count by their size, and letters come before other signs. A file's suffixes count last. */
function versionKey(text: string): string {
  const spell = (it: string): string =>
    it.replace(/\d+|[^a-zA-Z]/g, (part) =>
      /\d/.test(part) ? `#${part.padStart(30, "0")}` : part === "~" ? "!" : `~${part}`,
    );
  return `${spell(text.replace(/(\.[a-zA-Z~][a-zA-Z\d~]*)+$/, ""))}"${spell(text)}`;
}

function keyOf(written: string, shared: string, separator: string | undefined): Key {
  const parts = new RegExp(`^([1-9]\\d*)(?:\\.(\\d+))?([${ORDERS}]*)(?:,(\\d+)(?:\\.(\\d+))?([${ORDERS}]*))?$`).exec(
    written,
  );
  if (!parts) throw new Unsupported(`the key ${written}`);
  const [, first, firstChar = "1", own = "", last, lastChar = "0", more = ""] = parts;
  const flags = own + more || shared;
  const of = (line: string): string | number => {
    const fields = spans(line, separator);
    const startOf = (field: string | undefined): number => {
      const start = fields[Number(field) - 1]?.[0] ?? line.length;
      return flags.includes("b") ? start + line.slice(start).search(/[^ \t]|$/) : start;
    };
    const end = Number(lastChar) > 0 ? startOf(last) + Number(lastChar) : fields[Number(last) - 1]?.[1];
    return sortValue(line.slice(startOf(first) + Number(firstChar) - 1, end), flags);
  };
  return { of, flags };
}

function keysOf(options: Options): Key[] {
  const shared = [...ORDERS].filter((flag) => options.has(flag)).join("");
  const separator = options.get("t");
  if (separator !== undefined && separator.length !== 1) throw new Failure(`multi-character tab '${separator}'`, 2);
  if (options.has("k")) return options.all("k").map((key) => keyOf(key, shared, separator));
  return [{ of: (line) => sortValue(options.has("b") ? line.trimStart() : line, shared), flags: shared }];
}

export async function sort(process: Process): Promise<void> {
  const options = process.options(
    "b f/ignore-case g/general-numeric-sort h/human-numeric-sort n/numeric-sort r/reverse V/version-sort k/key: " +
      "t/field-separator: u/unique s/stable c/check o/output: z/zero-terminated",
  );
  const end = options.has("z") ? "\0" : "\n";
  const keys = keysOf(options);
  const rows: { line: string; values: (string | number)[] }[] = [];
  for await (const { text } of process.inputs(options.operands, 2))
    for (const line of process.lines(text, end))
      process.hold(rows.push({ line, values: keys.map((key) => key.of(line)) }));
  if (process.exitCode !== 0) return;
  const lastResort = options.has("u", "s") ? 0 : options.has("r") ? -1 : 1;
  const compare = (a: (typeof rows)[0], b: (typeof rows)[0]): number => {
    for (let at = 0; at < keys.length; at++) {
      const [x, y] = [a.values[at], b.values[at]];
      const order = typeof x === "number" ? x - Number(y) : compareTexts(String(x), String(y));
      if (order) return keys[at]?.flags.includes("r") ? -order : order;
    }
    return lastResort * compareTexts(a.line, b.line);
  };
  if (options.has("c")) {
    const at = rows.findIndex(
      (row, n) => n > 0 && compare(rows[n - 1] ?? row, row) >= (options.has("u") ? 0 : Number.MIN_VALUE),
    );
    if (at >= 0) process.warn(`${options.operands[0] ?? "-"}:${at + 1}: disorder: ${rows[at]?.line}`);
    return;
  }
  rows.sort(compare);
  const kept = options.has("u") ? rows.filter((row, at) => at === 0 || compare(rows[at - 1] ?? row, row) !== 0) : rows;
  await process.write(options.get("o") ?? "/dev/stdout", kept.map(({ line }) => line + end).join(""));
}

export async function uniq(process: Process): Promise<void> {
  const options = process.options("c/count d/repeated u/unique i/ignore-case D w/check-chars:");
  const [input = "-", output = "/dev/stdout"] = options.operands;
  const [width, ignoresCase] = [options.count("w"), options.has("i")];
  const groups: { key: string; lines: string[] }[] = [];
  for (const line of process.lines(await process.read(input))) {
    const key = (ignoresCase ? line.toLowerCase() : line).slice(0, width);
    if (groups.at(-1)?.key !== key) groups.push({ key, lines: [] });
    groups.at(-1)?.lines.push(line);
  }
  const shown = groups
    .filter(({ lines }) => !(lines.length > 1 ? options.has("u") : options.has("d", "D")))
    .flatMap(({ lines }) =>
      options.has("D") ? lines : `${options.has("c") ? `${String(lines.length).padStart(7)} ` : ""}${lines[0]}`,
    );
  await process.write(output, shown.map((line) => `${line}\n`).join(""));
}
