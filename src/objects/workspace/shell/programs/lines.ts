import { randomBytes } from "node:crypto";
import { limits } from "../../../../limits/index.ts";
import { toBytes, toText } from "../bytes.ts";
import { Failure, Unsupported } from "./errors.ts";
import { unescapeText } from "./format.ts";
import { countOf, Options } from "./options.ts";
import type { Process } from "./process.ts";

/** With their ends. */
function wholeLines(process: Process, text: string): string[] {
  return process
    .lines(text)
    .map((line, at, { length }) => (at < length - 1 || text.endsWith("\n") ? `${line}\n` : line));
}

function visible(line: string): string {
  const spell = (byte: number): string =>
    byte > 127
      ? `M-${spell(byte - 128)}`
      : byte < 32 || byte === 127
        ? `^${String.fromCharCode(byte ^ 64)}`
        : String.fromCharCode(byte);
  return line.replace(/[^\t\n -~]+/g, (run) => Array.from(toBytes(run), spell).join(""));
}

export async function cat(process: Process): Promise<void> {
  const options = process.options("n/number b s A/show-all E T v e t u");
  let whole = "";
  for await (const { text } of process.inputs(options.operands)) {
    if (options.given.length === 0) process.print(text);
    else whole += text;
  }
  if (process.isMerged && process.exitCode !== 0 && whole !== "")
    throw new Unsupported("2>&1 with options and a missing file");
  if (options.has("s")) whole = whole.replace(/(^\n|\n\n)\n+/g, "$1");
  if (options.has("n", "b")) {
    let count = 0;
    const numbered = (line: string): string =>
      line === "\n" && options.has("b") ? line : `${String(++count).padStart(6)}\t${line}`;
    whole = wholeLines(process, whole)
      .map((line) => numbered(options.has("A", "T", "t") ? line.replaceAll("\t", "^I") : line))
      .join("");
  } else if (options.has("A", "T", "t")) whole = whole.replaceAll("\t", "^I");
  if (options.has("A", "v", "e", "t")) whole = visible(whole);
  process.print(options.has("A", "E", "e") ? whole.replace(/\r(?=\n)/g, "^M").replaceAll("\n", "$\n") : whole);
}

export async function tac(process: Process): Promise<void> {
  for await (const { text } of process.inputs(process.options("").operands))
    process.print(wholeLines(process, text).reverse().join(""));
}

export async function nl(process: Process): Promise<void> {
  const options = process.options("b: w: s: v:");
  const [style, width, separator] = [options.get("b") ?? "t", options.count("w") ?? 6, options.get("s") ?? "\t"];
  if (style !== "a" && style !== "t") throw new Unsupported(`-b ${style}`);
  let number = options.count("v") ?? 1;
  for await (const { text } of process.inputs(options.operands))
    for (const line of process.lines(text))
      process.print(
        line === "" && style === "t"
          ? `${" ".repeat(width + separator.length)}\n`
          : `${String(number++).padStart(width)}${separator}${line}\n`,
      );
}

/** Where line `count` ends, counted from the start or, if it is negative, from the end. */
function endOfLine(text: string, count: number): number {
  let at = count < 0 ? text.length - Number(text.endsWith("\n")) : -1;
  for (let left = Math.abs(count); left > 0; left--) {
    at = count < 0 ? (at > 0 ? text.lastIndexOf("\n", at - 1) : -1) : text.indexOf("\n", at + 1);
    if (at < 0) return count < 0 ? 0 : text.length;
  }
  return at + 1;
}

/** `head` and `tail`, which keep the two sides of one cut. */
export async function headOrTail(process: Process): Promise<void> {
  const args = process.args.map((arg, at) => (at === 0 ? arg.replace(/^-(?=\d+$)|^(?=\+\d+$)/, "-n") : arg));
  const options = new Options(args, "n/lines: c/bytes: q/quiet v/verbose");
  const written = options.get("c") ?? options.get("n") ?? "10";
  const count = countOf(written.replace(/^[-+]/, ""));
  const isHead = process.name === "head";
  const isFromEnd = isHead ? written.startsWith("-") : !written.startsWith("+");
  const cut = isFromEnd ? -count || Infinity : isHead ? count : Math.max(0, count - 1);
  const device = /^\/dev\/(zero|u?random)$/.exec(options.operands.join())?.[1];
  if (device && isHead && options.has("c") && count <= limits.execOutputBytes)
    return process.print(device === "zero" ? "\0".repeat(count) : toText(randomBytes(count)));
  let gap = "";
  for await (const { path, text } of process.inputs(options.operands)) {
    if (options.has("v") || (options.operands.length > 1 && !options.has("q")))
      process.print(`${gap}==> ${path === "-" ? "standard input" : path} <==\n`);
    gap = "\n";
    const at = options.has("c") ? cut : endOfLine(text, cut);
    const [start, end] = isHead ? [0, at] : [at, undefined];
    process.print(options.has("c") ? toText(toBytes(text).subarray(start, end)) : text.slice(start, end));
  }
}

function occurrences(text: string, pattern: RegExp): number {
  let count = 0;
  while (pattern.test(text)) count++;
  return count;
}

const COUNTS: Record<string, (text: string) => number> = {
  l: (text) => occurrences(text, /\n/g),
  w: (text) => occurrences(text, /\S+/g),
  m: (text) => text.length - occurrences(text, /[\ud800-\udbff]/g) - occurrences(text, /[\u{10fe80}-\u{10feff}]/gu),
  c: (text) => toBytes(text).length,
  L(text) {
    if (/[^\n -\u024f]/.test(text)) throw new Unsupported("-L with tabs or wide characters");
    return text.split("\n").reduce((longest, line) => Math.max(longest, line.length), 0);
  },
};

export async function wc(process: Process): Promise<void> {
  const options = process.options("l/lines w/words m/chars c/bytes L/max-line-length");
  const { operands } = options;
  const kinds = options.given.length > 0 ? Object.keys(COUNTS).filter((kind) => options.has(kind)) : ["l", "w", "c"];
  const rows: [string, number[]][] = [];
  let bytes = 0;
  for await (const { path, text } of process.inputs(operands)) {
    rows.push([operands.length > 0 ? ` ${path}` : "", kinds.map((kind) => COUNTS[kind]?.(text) ?? 0)]);
    bytes += toBytes(text).length;
  }
  const total = (kind: string, at: number): number =>
    rows.reduce((sum, [, { [at]: count = 0 }]) => (kind === "L" ? Math.max(sum, count) : sum + count), 0);
  if (operands.length > 1) rows.push([" total", kinds.map(total)]);
  const isPiped = (operands.length === 0 || operands.includes("-")) && !process.shell.env.has("__redirected");
  const width = kinds.length === 1 && operands.length <= 1 ? 1 : isPiped ? 7 : String(bytes).length;
  for (const [name, counts] of rows)
    process.print(`${counts.map((count) => String(count).padStart(width)).join(" ")}${name}\n`);
}

export async function cut(process: Process): Promise<void> {
  const options = process.options(
    "f/fields: c/b/characters/bytes: d/delimiter: s/only-delimited complement output-delimiter:",
  );
  const ranges = (options.get("f") ?? options.get("c") ?? "").split(",").map((written) => {
    const [, from, dash, to] = /^(?=.*\d)([1-9]\d*)?(-)?(\d*)$/.exec(written) ?? [];
    if (to === undefined) throw new Failure("you must specify a valid list of bytes, characters, or fields");
    return [Number(from ?? 1), dash ? Number(to || Infinity) : Number(from)] as const;
  });
  const [delimiter, isInverted] = [(options.get("d") ?? "\t") || "\0", options.has("complement")];
  if (toBytes(delimiter).length !== 1) throw new Failure("the delimiter must be a single character");
  if (options.has("c") && options.has("output-delimiter")) throw new Unsupported("--output-delimiter with -c");
  const isKept = (_: unknown, at: number): boolean =>
    ranges.some(([from, to]) => from <= at + 1 && at < to) !== isInverted;
  for await (const { text } of process.inputs(options.operands)) {
    for (const line of process.lines(text)) {
      if (options.has("c")) process.print(`${toText(toBytes(line).filter(isKept))}\n`);
      else if (!line.includes(delimiter)) process.print(options.has("s") ? "" : `${line}\n`);
      else
        process.print(
          `${line
            .split(delimiter)
            .filter(isKept)
            .join(options.get("output-delimiter") ?? delimiter)}\n`,
        );
    }
  }
}

export async function paste(process: Process): Promise<void> {
  const options = process.options("d/delimiters: s/serial");
  const paths = options.operands.length > 0 ? options.operands : ["-"];
  const delimiters = [...unescapeText(options.get("d") ?? "\t")].map((it) => it.replace("\0", ""));
  const print = (cells: string[]): void =>
    process.print(
      `${cells.map((cell, at) => (at > 0 ? (delimiters[(at - 1) % delimiters.length] ?? "") : "") + cell).join("")}\n`,
    );
  const readers: IteratorObject<string>[] = [];
  for (const path of paths)
    readers.push((path === "-" && readers[paths.indexOf("-")]) || process.lines(await process.read(path)).values());
  if (options.has("s")) for (const reader of readers) print([...reader]);
  for (;;) {
    const cells = readers.map((reader) => reader.next().value as string | undefined);
    if (cells.every((cell) => cell === undefined)) return;
    print(cells.map((cell) => cell ?? ""));
  }
}

export async function tee(process: Process): Promise<void> {
  const options = process.options("a/append");
  const text = await process.read("-");
  process.print(text);
  for (const path of options.operands) await process.write(path, text, { append: options.has("a") });
}

export async function split(process: Process): Promise<void> {
  const options = process.options("l/lines: b/bytes: d/numeric-suffixes a/suffix-length: additional-suffix:");
  const [path = "-", prefix = "x"] = options.operands;
  const text = await process.read(path);
  const size = options.count("b") ?? options.count("l") ?? 1000;
  if (size === 0) throw new Failure("invalid size: 0");
  const whole = options.has("b") ? toBytes(text) : wholeLines(process, text);
  const [radix, width] = [options.has("d") ? 10 : 26, options.count("a") ?? 2];
  if (whole.length / size > (radix - Number(!options.has("a"))) * radix ** (width - 1))
    throw new Unsupported("so many pieces without a larger -a");
  for (let n = 0; n * size < whole.length; n++) {
    const digits = [...n.toString(radix).padStart(width, "0")];
    const suffix = digits.map((it) => (radix === 10 ? it : (Number.parseInt(it, 26) + 10).toString(36))).join("");
    const piece = whole.slice(n * size, (n + 1) * size);
    await process.write(
      prefix + suffix + (options.get("additional-suffix") ?? ""),
      Array.isArray(piece) ? piece.join("") : toText(piece),
    );
  }
}
