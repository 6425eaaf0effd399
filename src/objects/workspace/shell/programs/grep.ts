import { messageOf } from "../../../../refusal.ts";
import { hasRawBytes, toBytes } from "../bytes.ts";
import { Failure, Unsupported } from "./errors.ts";
import { Options } from "./options.ts";
import { globPattern, type Match, Pattern } from "./pattern.ts";
import { baseName, joinPath, type Process } from "./process.ts";

const KNOWN =
  "E/extended-regexp F/fixed-strings P/perl-regexp G e/regexp: f/file: i/ignore-case v/invert-match w/word-regexp " +
  "x/line-regexp c/count l/files-with-matches L/files-without-match m/max-count: o/only-matching q/quiet/silent " +
  "s/no-messages b/byte-offset H/with-filename h/no-filename n/line-number Z/null A/after-context: " +
  "B/before-context: C/context: a/text I r/R/recursive include: exclude: exclude-dir: color/colour? line-buffered";
const DIALECTS = { E: "extended", F: "fixed", P: "perl", G: "basic" } as const;

async function* filesBelow(process: Process, options: Options, path: string): AsyncGenerator<string> {
  const isNamedBy = (option: string): boolean =>
    options.all(option).some((glob) => globPattern(glob.replace(/\/$/, ""), process.meter).test(baseName(path)));
  if (options.has("r") && (await process.stat(path || "."))?.isDirectory) {
    if (path !== "" && isNamedBy("exclude-dir")) return;
    for (const name of await process.list(path || ".")) yield* filesBelow(process, options, joinPath(path, name));
  } else if (path === "-" || (!isNamedBy("exclude") && (!options.has("include") || isNamedBy("include")))) yield path;
}

export class Search {
  isFound = false;
  readonly #process: Process;
  readonly #options: Options;
  readonly #patterns: Pattern[];
  readonly #needsWord: boolean;
  #hasPrinted = false;

  constructor(process: Process, options: Options, sources: string[]) {
    const letter = { egrep: "E", fgrep: "F" }[process.name] ?? options.given.findLast(([it]) => it in DIALECTS)?.[0];
    const syntax = {
      dialect: DIALECTS[(letter ?? "G") as keyof typeof DIALECTS],
      ignoreCase: options.has("i"),
      isWhole: options.has("x"),
    };
    this.#process = process;
    this.#options = options;
    this.#patterns = sources.map((source) => new Pattern(source, syntax, process.meter));
    this.#needsWord = options.has("w") && !options.has("x");
  }

  search(name: string, text: string, isNamed: boolean): void {
    const [process, options] = [this.#process, this.#options];
    const hasNul = !options.has("a") && text.includes("\0");
    const lines = hasNul && options.has("I") ? [] : process.lines(text);
    const most = options.has("q", "l", "L") ? 1 : (options.count("m") ?? Infinity);
    const isInverted = options.has("v");
    const hits: number[] = [];
    for (let at = 0; at < lines.length && hits.length < most; at++)
      if (this.#matches(lines[at] as string) !== isInverted) hits.push(at);
    this.isFound ||= hits.length > 0;
    if (options.has("q")) return;
    const label = (mark: string): string => name + (options.has("Z") ? "\0" : mark);
    if (options.has("l", "L")) process.print(hits.length > 0 === options.has("l") ? label("\n") : "");
    else if (options.has("c"))
      process.print(hits.length === 0 && process.name === "rg" ? "" : `${isNamed ? label(":") : ""}${hits.length}\n`);
    else {
      const isText = (at: number): boolean => options.has("a", "o") || !hasRawBytes(lines[at] as string);
      const shown = hasNul ? [] : hits.filter(isText);
      this.#show(lines, shown, (mark) => (isNamed ? label(mark) : ""));
      if (shown.length < hits.length && !options.has("I"))
        process.warn(`${name}: binary file matches`, process.exitCode);
    }
  }

  #show(lines: string[], hits: number[], label: (mark: string) => string): void {
    const [process, options] = [this.#process, this.#options];
    const [before = 0, after = 0] = ["B", "A"].map((side) => options.count(side) ?? options.count("C"));
    const [hasContext, isNumbered, isOnly] = [options.has("A", "B", "C"), options.has("n"), options.has("o")];
    let offset = 0;
    const ends = options.has("b") ? lines.map((line) => (offset += toBytes(line).length + 1)) : undefined;
    const isHit = new Set(hits);
    let last = -Infinity;
    for (const hit of hits) {
      const first = Math.max(0, hit - before, last + 1);
      if (hasContext && this.#hasPrinted && first > last + 1) process.print("--\n");
      this.#hasPrinted = true;
      last = Math.min(lines.length - 1, hit + after);
      for (let at = first; at <= last; at++) {
        const [line, mark] = [lines[at] as string, isHit.has(at) ? ":" : "-"];
        for (const { start, end } of isOnly ? this.#matchesIn(line) : [{ start: 0, end: line.length }]) {
          const byte = ends ? `${(ends[at - 1] ?? 0) + toBytes(line.slice(0, start)).length}${mark}` : "";
          if (!isOnly || start < end)
            process.print(`${label(mark)}${isNumbered ? at + 1 + mark : ""}${byte}${line.slice(start, end)}\n`);
        }
      }
    }
  }

  #matches(line: string): boolean {
    return this.#needsWord ? this.#matchesIn(line).length > 0 : this.#patterns.some((pattern) => pattern.test(line));
  }

  #matchesIn(line: string): Match[] {
    const isWord = ({ start, end }: Match): boolean =>
      !/[\p{L}\p{N}_]/u.test(line.charAt(start - 1) + line.charAt(end));
    const found = this.#patterns
      .flatMap((pattern) => [...pattern.all(line)])
      .filter((it) => !this.#needsWord || isWord(it));
    const kept: Match[] = [];
    for (const match of found.sort((a, b) => a.start - b.start || b.end - a.end))
      if (match.start >= (kept.at(-1)?.end ?? 0)) kept.push(match);
    return kept;
  }
}

export async function grep(process: Process): Promise<void> {
  const isContext = (arg: string, at: number): boolean =>
    /^-\d+$/.test(arg) && !/^(--|-\w*e)$/.test(process.args[at - 1] ?? "");
  const options = new Options(
    process.args.map((arg, at) => (isContext(arg, at) ? `-C${arg.slice(1)}` : arg)),
    KNOWN,
  );
  if (options.get("color") === "always") throw new Unsupported("--color=always");
  const paths = [...options.operands];
  const written = options.has("e", "f") ? options.all("e") : paths.splice(0, 1);
  if (written.length === 0 && !options.has("f")) throw new Failure("a pattern is needed", 2);
  const sources = written.flatMap((it) => it.split("\n"));
  for (const file of options.all("f"))
    for (const line of process.lines(await process.read(file, 2))) sources.push(line);
  const search = new Search(process, options, sources);
  for (const top of paths.length > 0 ? paths : [options.has("r") ? "" : "-"]) {
    for await (const path of filesBelow(process, options, top)) {
      const text = await process.read(path).catch((error) => {
        if (!options.has("s")) process.warn(messageOf(error));
        process.exitCode = 2;
      });
      const isNamed = !options.has("h") && (options.has("H") || paths.length > 1 || path !== top);
      if (text !== undefined) search.search(path === "-" ? "(standard input)" : path, text, isNamed);
    }
  }
  if (process.exitCode === 0 || (options.has("q") && search.isFound)) process.exitCode = search.isFound ? 0 : 1;
}
