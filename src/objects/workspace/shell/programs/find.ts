import type { FsStat } from "just-bash/browser";
import { Failure, Unsupported } from "./errors.ts";
import { fillIn } from "./folders.ts";
import { unescapeText } from "./format.ts";
import { Options } from "./options.ts";
import { globPattern, Pattern } from "./pattern.ts";
import { baseName, joinPath, type Process, reasonOf } from "./process.ts";

interface Entry {
  path: string;
  top: string;
  depth: number;
  stat: FsStat;
  isPruned?: boolean;
}

type Test = (entry: Entry) => unknown;

const UNITS: Record<string, number> = { c: 1, "": 512, k: 1024, M: 1024 ** 2, G: 1024 ** 3 };

/** `+n` is more than n, and `-n` less. */
function bound(written: string): (value: number) => boolean {
  if (!/^[-+]?\d+$/.test(written)) throw new Unsupported(`the number ${written}`);
  const n = Math.abs(Number(written));
  return (value) => (written.startsWith("+") ? value > n : written.startsWith("-") ? value < n : value === n);
}

class Finder {
  readonly #process: Process;
  readonly #words: string[];
  readonly #batches: { command: string[]; paths: string[] }[] = [];
  #depths = { "-mindepth": 0, "-maxdepth": Infinity };
  #isDepthFirst = false;
  #hasAction = false;

  constructor(process: Process, words: string[]) {
    this.#process = process;
    this.#words = words;
  }

  async run(tops: string[]): Promise<void> {
    const process = this.#process;
    const test = this.#words.length > 0 ? await this.#any() : () => true;
    if (this.#words.length > 0) throw new Failure(`unexpected '${this.#words[0]}'`);
    const apply = async (entry: Entry): Promise<void> => {
      if (entry.depth >= this.#depths["-mindepth"] && (await test(entry)) && !this.#hasAction)
        process.print(`${entry.path}\n`);
    };
    const visit = async (path: string, top: string, depth: number): Promise<void> => {
      const stat = await process.stat(path);
      if (!stat) return process.warn(`'${path}': No such file or directory`);
      const entry: Entry = { path, top, depth, stat };
      if (!this.#isDepthFirst) await apply(entry);
      if (stat.isDirectory && !entry.isPruned && depth < this.#depths["-maxdepth"]) {
        const names = await process.list(path).catch((error) => process.warn(`'${path}': ${reasonOf(error)}`));
        for (const name of names ?? []) await visit(joinPath(path, name), top, depth + 1);
      }
      if (this.#isDepthFirst) await apply(entry);
    };
    for (const top of tops) await visit(top, top, 0);
    for (const { command, paths } of this.#batches)
      if (paths.length > 0 && (await process.run([...command, ...paths])) !== 0) process.exitCode = 1;
  }

  #takes(...words: string[]): boolean {
    return words.includes(this.#words[0] as string) && this.#words.shift() !== undefined;
  }

  #word(): string {
    const word = this.#words.shift();
    if (word === undefined) throw new Failure("missing argument");
    return word;
  }

  async #any(): Promise<Test> {
    const left = await this.#every();
    const right = this.#takes("-o", "-or") && (await this.#any());
    return right ? async (entry) => (await left(entry)) || right(entry) : left;
  }

  async #every(): Promise<Test> {
    const left = await this.#single();
    if (!this.#takes("-a", "-and") && [undefined, ")", "-o", "-or"].includes(this.#words[0])) return left;
    const right = await this.#every();
    return async (entry) => (await left(entry)) && right(entry);
  }

  async #single(): Promise<Test> {
    if (this.#takes("!", "-not")) {
      const test = await this.#single();
      return async (entry) => !(await test(entry));
    }
    if (this.#takes("(")) {
      const test = await this.#any();
      if (!this.#takes(")")) throw new Failure("missing ')'");
      return test;
    }
    const name = this.#word();
    if (!name.startsWith("-")) throw new Failure(`paths must precede expression: \`${name}'`);
    const action = this.#action(name);
    this.#hasAction ||= action !== undefined;
    return action ?? this.#test(name);
  }

  async #test(name: string): Promise<Test> {
    const process = this.#process;
    this.#isDepthFirst ||= name === "-depth";
    if (name === "-depth" || name === "-true" || name === "-false") return () => name !== "-false";
    if (name === "-prune") return (entry) => Object.assign(entry, { isPruned: true });
    if (name === "-executable") return ({ stat }) => stat.mode & 0o111;
    if (name === "-empty")
      return async ({ path, stat }) => (stat.isDirectory ? (await process.list(path)).length : stat.size) === 0;
    if (!/^-(m(in|ax)depth|i?(name|path|wholename)|regex|type|size|mtime|mmin|newer|perm)$/.test(name))
      throw new Unsupported(name);
    const value = this.#word();
    switch (name) {
      case "-mindepth":
      case "-maxdepth":
        this.#depths[name] = Number(value);
        return () => true;
      case "-type":
        return ({ stat }) => value.includes(stat.isDirectory ? "d" : "f");
      case "-size": {
        const unit = /[ckMG]?$/.exec(value)?.[0] ?? "";
        const isWithin = bound(value.replace(unit, ""));
        return ({ stat }) => isWithin(Math.ceil(stat.size / (UNITS[unit] as number)));
      }
      case "-mtime":
      case "-mmin": {
        const isWithin = bound(value);
        const minutes = ({ mtime }: FsStat): number => (Date.now() - mtime.getTime()) / 60_000;
        return ({ stat }) =>
          isWithin(
            name === "-mtime"
              ? Math.floor(minutes(stat) / 1440)
              : /^\d/.test(value)
                ? Math.ceil(minutes(stat))
                : minutes(stat),
          );
      }
      case "-newer": {
        const other = await process.stat(value);
        if (!other) throw new Failure(`'${value}': No such file or directory`);
        return ({ stat }) => stat.mtime > other.mtime;
      }
      case "-perm": {
        const [, how, digits] = /^([-/]?)([0-7]+)$/.exec(value.replace(/u[+=]x$/, "100")) ?? [];
        if (!digits) throw new Unsupported(`-perm ${value}`);
        const bits = Number.parseInt(digits, 8);
        return ({ stat: { mode } }) => (how === "/" ? mode & bits : (mode & (how ? bits : 0o777)) === bits);
      }
      case "-regex": {
        // In Emacs's syntax, `+` and `?` need no backslash.
        const source = value.replace(/\[[^\]]*\]|\\.|[+?]/g, (it) =>
          /^[+?]$/.test(it) ? `\\${it}` : it.replace(/^\\([+?{}])/, "$1"),
        );
        const pattern = new Pattern(`^\\(${source}\\)$`, { dialect: "basic" }, process.meter);
        return ({ path }) => pattern.test(path);
      }
    }
    const pattern = globPattern(value, process.meter, name.startsWith("-i"));
    return ({ path }) => pattern.test(/^-i?name/.test(name) ? baseName(path) : path);
  }

  #action(name: string): Test | undefined {
    const process = this.#process;
    if (name === "-exec") return this.#exec();
    if (name === "-delete") {
      this.#isDepthFirst = true;
      return async ({ path }) => {
        if (path !== ".")
          await process.shell.fs
            .rm(process.resolve(path))
            .catch((error) => process.warn(`cannot delete '${path}': ${reasonOf(error)}`));
        return true;
      };
    }
    const template = name === "-printf" ? unescapeText(this.#word()) : { "-print": "%p\n", "-print0": "%p\0" }[name];
    if (template === undefined) return undefined;
    return ({ path, top, depth, stat }) => {
      const names = {
        p: path,
        f: baseName(path),
        h: path.includes("/") ? path.replace(/\/[^/]*$/, "") : ".",
        P: path.slice(top.length).replace(/^\//, ""),
      };
      const facts = {
        s: stat.size,
        d: depth,
        y: stat.isDirectory ? "d" : "f",
        m: (stat.mode & 0o777).toString(8),
        "T@": `${(stat.mtime.getTime() / 1000).toFixed(3)}0000000`,
      };
      process.print(fillIn(template, { "%": "%", ...names, ...facts }));
      return true;
    };
  }

  #exec(): Test {
    const command: string[] = [];
    for (let word = this.#word(); word !== ";"; word = this.#word()) {
      if (word === "+" && command.at(-1) === "{}") {
        const paths: string[] = [];
        this.#batches.push({ command: command.slice(0, -1), paths });
        return ({ path }) => paths.push(path);
      }
      command.push(word);
    }
    return async ({ path }) => (await this.#process.run(command.map((word) => word.split("{}").join(path)))) === 0;
  }
}

export function find(process: Process): Promise<void> {
  const words = [...process.args];
  const count = words.findIndex((word) => /^(-.|[(!]$)/.test(word));
  const tops = words.splice(0, count < 0 ? words.length : count);
  return new Finder(process, words).run(tops.length > 0 ? tops : ["."]);
}

function wordsOf(line: string): string[] {
  return (line.match(/(?:"[^"]*"|'[^']*'|\\.|[^ \t"'\\])+|["']/g) ?? []).map((word) => {
    if (/^["']$/.test(word))
      throw new Failure("unmatched quote; by default quotes are special to xargs unless you use the -0 option");
    return unquoted(word);
  });
}

function unquoted(text: string): string {
  return text.replace(/"([^"]*)"|'([^']*)'|\\(.)/g, "$1$2$3");
}

export async function xargs(process: Process): Promise<void> {
  const known = "0/null d/delimiter: I: n/max-args: L: r/no-run-if-empty P/max-procs: t a/arg-file:";
  const options = new Options(process.args, known, { stopsAtOperand: true });
  const command = options.operands.length > 0 ? options.operands : ["echo"];
  const delimiter = options.has("0") ? "\0" : options.has("d") ? unescapeText(options.get("d") as string) : undefined;
  const lines = process
    .lines(await process.read(options.get("a") ?? "-"), delimiter)
    .filter((line) => delimiter || line.trim() !== "");
  const mark = options.get("I");
  const perLine = lines.map((line) =>
    delimiter ? [line] : mark && wordsOf(line) ? [unquoted(line.trimStart())] : wordsOf(line),
  );
  const units = mark || options.has("L") ? perLine : perLine.flat().map((word) => [word]);
  const size = mark ? 1 : options.count("L") || options.count("n") || Math.max(1, units.length);
  for (let at = 0; at < units.length || (at === 0 && !mark && !options.has("r")); at += size) {
    const items = units.slice(at, at + size).flat();
    const words = mark ? command.map((word) => word.split(mark).join(items[0])) : [...command, ...items];
    if (options.has("t")) await process.write("/dev/stderr", `${words.join(" ")}\n`);
    const exitCode = await process.run(words);
    if (exitCode !== 0)
      process.exitCode = exitCode === 255 ? 124 : exitCode === 126 || exitCode === 127 ? exitCode : 123;
    if (process.exitCode > 123) return;
  }
}
