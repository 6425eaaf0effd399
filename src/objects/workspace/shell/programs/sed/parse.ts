import { Failure, Unsupported } from "../errors.ts";
import { unescapeText } from "../format.ts";
import { BRACKETS, type Match, Pattern } from "../pattern.ts";
import type { Meter } from "../process.ts";
import { Scanner } from "../scanner.ts";

/** Without a `pattern`, the one that was used last. */
export type Address = { pattern: Pattern | undefined } | { line: number; step: number } | { more: number } | "last";

export interface Instruction {
  name: string;
  from?: Address | undefined;
  to?: Address | undefined;
  isNegated: boolean;
  /** A text, a label, a file's name or an exit code. */
  text: string;
  /** Where a branch leads, or a block ends. */
  target?: number;
  substitution?: Substitution;
  mapping?: Map<string, string>;
}

export interface Substitution {
  pattern: Pattern | undefined;
  replace(match: Match): string;
  first: number;
  flags: string;
}

function replacer(written: string): (match: Match) => string {
  const pieces = written.match(/(?:\\x[\da-fA-F]{1,2})+|\\.|&|[^\\&]+/gs) ?? [];
  return ({ groups }) => {
    let [result, all, next] = ["", "", ""];
    const cased = (text: string, how: string): string =>
      how === "" ? text : /u/i.test(how) ? text.toUpperCase() : text.toLowerCase();
    for (const piece of pieces) {
      if (/^\\[ULE]/.test(piece)) all = piece === "\\E" ? "" : piece;
      else if (/^\\[ul]/.test(piece)) next = piece;
      else {
        const group = piece === "&" ? 0 : /^\\\d/.test(piece) ? Number(piece[1]) : undefined;
        if (group !== undefined && group >= groups.length)
          throw new Failure(`invalid reference ${piece} on \`s' command's RHS`);
        const text = cased(group === undefined ? plain(piece) : (groups[group] ?? ""), all);
        result += cased(text.charAt(0), next) + text.slice(1);
        if (text !== "") next = "";
      }
    }
    return result;
  };
}

function plain(text: string): string {
  return text.replace(/(?:\\x[\da-fA-F]{1,2})+|\\(.)/gs, (all, other) =>
    !other || "afnrtv".includes(other) ? unescapeText(all) : other,
  );
}

export function parseSed(script: string, isExtended: boolean, meter: Meter | undefined): Instruction[] {
  const scanner = new Scanner(script);
  const fail = (message: string): never => {
    throw new Failure(`-e expression, char ${scanner.at}: ${message}`);
  };
  const brackets = new RegExp(BRACKETS, "y");

  function delimited(end: string, isPattern: boolean): string {
    for (let text = ""; ; ) {
      const token =
        (isPattern && scanner.take(brackets)) || scanner.take(/\\.|[^\n]/suy) || fail("unterminated command");
      if (token === end) return text;
      const isBare = token === `\\${end}` && (isPattern || end !== "&");
      text += isBare ? end : token;
    }
  }

  function patternOf(source: string, flags: string): Pattern | undefined {
    const dialect = isExtended ? "extended" : "basic";
    const syntax = { dialect, escapes: "sed", ignoreCase: /i/i.test(flags), multiline: /m/i.test(flags) } as const;
    try {
      return source === "" ? undefined : new Pattern(source, syntax, meter);
    } catch (error) {
      throw error instanceof Failure ? new Failure(error.message) : error;
    }
  }

  function address(): Address | undefined {
    const [line, step = 0] =
      scanner
        .take(/\d+(~\d+)?/y)
        ?.split("~")
        .map(Number) ?? [];
    if (line !== undefined) return { line, step };
    if (scanner.take(/\$/y)) return "last";
    if (scanner.peek(/\+\d/y)) return { more: Number(scanner.take(/\+\d+/y)) };
    const end = scanner.take(/\/|\\./y)?.at(-1);
    return end ? { pattern: patternOf(delimited(end, true), scanner.take(/[IM]*/y) ?? "") } : undefined;
  }

  function operands(name: string): Partial<Instruction> {
    if ("aic".includes(name)) {
      // GNU's way to end the last line.
      if (scanner.take(/\\$/y)) return {};
      scanner.take(/[ \t]*(\\[ \t]*\n|\\(?=.))?/y);
      return { text: plain(scanner.take(/(\\.|[^\n\\])+/sy) ?? fail("expected \\ after `a', `c' or `i'")) };
    }
    if ("rw".includes(name)) return { text: (scanner.take(/.*/y) ?? "").trimStart() };
    if (":btTqQ".includes(name)) return { text: (scanner.take(/[ \t]*[^\s;}]*/y) ?? "").trim() };
    if ("{}=dDgGhHnNpPxz".includes(name)) return {};
    if ("elFRWv".includes(name)) throw new Unsupported(`the command ${name}`);
    if (!"sy".includes(name)) fail(`unknown command: \`${name}'`);
    const end = scanner.take(/./uy) ?? fail("unterminated command");
    const [left, right] = [delimited(end, name === "s"), delimited(end, false)];
    if (name === "y") {
      const [from, to] = [[...plain(left)], [...plain(right)]];
      if (from.length !== to.length) fail("strings for `y' command are different lengths");
      return { mapping: new Map(from.map((it, at) => [it, to[at] as string])) };
    }
    const flags = scanner.take(/[gpiImM\d]*/y) ?? "";
    if (scanner.peek(/[ew]/y)) throw new Unsupported("the flags e and w of s");
    const first = Number(/\d+/.exec(flags)?.[0] ?? 1);
    return { substitution: { pattern: patternOf(left, flags), replace: replacer(right), first, flags } };
  }

  const program: Instruction[] = [];
  const blocks: Instruction[] = [];
  for (scanner.take(/([\s;]|#.*)*/y); !scanner.isAtEnd; scanner.take(/([\s;]|#.*)*/y)) {
    const from = address();
    const to = from && scanner.take(/\s*,\s*/y) ? (address() ?? fail("unexpected `,'")) : undefined;
    const isNegated = scanner.take(/[ \t]*!?[ \t]*/y)?.includes("!") ?? false;
    const name = scanner.take(/./y) ?? fail("missing command");
    const instruction = { name, from, to, isNegated, text: "", ...operands(name) };
    program.push(instruction);
    if (name === "}") (blocks.pop() ?? fail("unexpected `}'")).target = program.length;
    if (name === "{") blocks.push(instruction);
    else if (name !== ":" && scanner.peek(/[ \t]*([\n;}#]|$)/y) === undefined) fail("extra characters after command");
  }
  if (blocks.length > 0) fail("unmatched `{'");
  for (const branch of program.filter(({ name }) => "btT".includes(name))) {
    branch.target = branch.text
      ? program.findIndex(({ name, text }) => name === ":" && text === branch.text)
      : program.length;
    if (branch.target < 0) fail(`can't find label for jump to \`${branch.text}'`);
  }
  return program;
}
