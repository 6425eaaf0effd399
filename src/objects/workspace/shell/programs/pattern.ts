import { RE2JS } from "re2js";
import { Failure, Unsupported } from "./errors.ts";
import { unescapeText } from "./format.ts";
import type { Meter } from "./process.ts";

export interface Syntax {
  dialect: "basic" | "extended" | "perl" | "fixed";
  /** Whether `\t`, `\n` and `\x41` stand for characters, as in sed and awk. In awk, so does `\]` in brackets. */
  escapes?: "sed" | "awk";
  ignoreCase?: boolean;
  multiline?: boolean;
  /** Whether it must match all of a text. */
  isWhole?: boolean;
}

export interface Match {
  start: number;
  end: number;
  /** The whole match comes first. */
  groups: (string | undefined)[];
}

const WORD = "\\p{L}\\p{N}_";
const CLASSES: Record<string, string> = {
  alpha: "\\p{L}",
  alnum: "\\p{L}0-9",
  upper: "\\p{Lu}",
  lower: "\\p{Ll}",
  digit: "0-9",
  xdigit: "0-9a-fA-F",
  space: " \\t-\\r",
  blank: " \\t",
  punct: "!-\\x2f:-@\\x5b-`\\x7b-~",
  cntrl: "\\x00-\\x1f\\x7f",
  print: " -~\xa0-\u{10fe7f}",
  graph: "!-~\xa1-\u{10fe7f}",
};
const ESCAPES: Record<string, string> = {
  w: `[${WORD}]`,
  W: `[^${WORD}]`,
  s: "[ \\t-\\r]",
  S: "[^ \\t-\\r]",
  b: "\\b",
  y: "\\b",
  B: "\\B",
  "<": "\\<",
  ">": "\\>",
};
const BOUNDARIES: Record<string, string> = {
  "\\<": `(?<![${WORD}])(?=[${WORD}])`,
  "\\>": `(?<=[${WORD}])(?![${WORD}])`,
  "\\b": `(?:(?<![${WORD}])(?=[${WORD}])|(?<=[${WORD}])(?![${WORD}]))`,
  "\\B": `(?:(?<=[${WORD}])(?=[${WORD}])|(?<![${WORD}])(?![${WORD}]))`,
};
const CODED = String.raw`(?:\\(?:x[0-9a-fA-F]{1,2}|[tnrfv]))+`;
export const BRACKETS = String.raw`\[\^?\]?(?:\[:\w+:\]|[^\]])*\]`;
export const AWK_BRACKETS = String.raw`\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]`;

function literal(text: string): string {
  return text.replace(/[!-/:-@[-^{-~]/g, (it) => `\\x${it.charCodeAt(0).toString(16)}`);
}

function brackets(written: string, { escapes }: Syntax): string {
  const isNegated = written.startsWith("[^");
  const escaped = escapes === "awk" ? `${CODED}|\\\\.|` : escapes ? `${CODED}|` : "";
  const items = written.slice(isNegated ? 2 : 1, -1).match(new RegExp(`\\[:\\w+:\\]|${escaped}.`, "gsu")) ?? [];
  const translated = items.map((item, at) => {
    if (item === "-" && at > 0 && at < items.length - 1) return item;
    if (!item.startsWith("[:"))
      return literal(new RegExp(CODED).test(item) ? unescapeText(item) : item.replace(/^\\(.)/s, "$1"));
    return CLASSES[item.slice(2, -2)] ?? invalid("Invalid character class name");
  });
  return `[${isNegated ? "^" : ""}${translated.join("")}]`;
}

function invalid(reason: string): never {
  throw new Failure(reason, 2);
}

/** From POSIX to the syntax that RE2 and JavaScript share, but for `\<` and `\>`. */
function fromPosix(source: string, syntax: Syntax): string {
  const isBasic = syntax.dialect === "basic";
  const interval = isBasic ? String.raw`\\\{\d*,?\d*\\\}` : String.raw`\{(?:\d+,?\d*|,\d+)\}`;
  const kinds = [syntax.escapes === "awk" ? AWK_BRACKETS : BRACKETS, interval, ...(syntax.escapes ? [CODED] : [])];
  const tokens = source.match(new RegExp(`${kinds.join("|")}|\\\\.|.`, "gsu")) ?? [];
  const operatorOf = (token = ""): string | undefined =>
    (isBasic ? /^(?:\\([()|+?])|(\*))$/ : /^([()|+?*])$/).exec(token)?.findLast(Boolean);
  let result = "";
  for (const [at, token] of tokens.entries()) {
    const operator = operatorOf(token);
    const isAtStart = /(^|[(|^])$/.test(result);
    if (operator) {
      if (/[*+?]/.test(operator) && /[*+?]$/.test(result)) throw new Unsupported("a repeated repetition, such as *?,");
      result += isAtStart && /[*+?]/.test(operator) ? literal(operator) : operator;
    } else if (token === "^") result += !isBasic || isAtStart ? token : literal(token);
    else if (token === "$")
      result +=
        !isBasic || at === tokens.length - 1 || /[)|]/.test(operatorOf(tokens[at + 1]) ?? "") ? token : literal(token);
    else if (token === "." || /^\\[1-9]$/.test(token)) result += token;
    else if (token === "[" || token === "\\") invalid(token === "[" ? "Unmatched [" : "Trailing backslash");
    else if (token.startsWith("[")) result += brackets(token, syntax);
    else if (/^\\?\{.+\}$/.test(token)) result += token.replaceAll("\\", "").replace("{,", "{0,");
    else if (syntax.escapes && new RegExp(CODED).test(token)) result += literal(unescapeText(token));
    else if (/^\\[`']$/.test(token) && syntax.escapes !== "awk") result += token === "\\`" ? "^" : "$";
    else result += (token.startsWith("\\") && ESCAPES[token.slice(1)]) || literal(token.replace(/^\\/, ""));
  }
  return result;
}

function fromPerl(source: string): string {
  return source.replace(/\\[!-/:-@[-^{-~ ]|\\h|\[:(\w+):\]|\(\?P</g, (token, name) => {
    if (name) return CLASSES[name] ?? token;
    return token === "\\h" ? "[ \\t]" : token === "(?P<" ? "(?<" : literal(token.slice(1));
  });
}

/**
 * A regular expression. RE2 gives the longest match, as POSIX asks, and takes linear time. JavaScript's engine is
 * quicker, and alone has back references, so it runs where it gives the same match and cannot stall a session.
 */
export class Pattern {
  readonly #source: string;
  readonly #syntax: Syntax;
  readonly #meter: Meter | undefined;
  readonly #needsNative: boolean;
  readonly #hasBoundary: boolean;
  readonly #isNativeSafe: boolean;
  readonly #prefersNative: boolean;
  #native: RegExp | undefined;
  #linear: RE2JS | undefined;

  constructor(written: string, syntax: Syntax, meter: Meter | undefined) {
    const { dialect } = syntax;
    const ignoreCase = syntax.ignoreCase || (dialect === "perl" && written.startsWith("(?i)"));
    const source =
      dialect === "fixed"
        ? literal(written)
        : dialect === "perl"
          ? fromPerl(written.replace(/^\(\?i\)/, ""))
          : fromPosix(written, syntax);
    const shape = source
      .replace(/\\p\{\w+\}|\\x\w\w/g, "x")
      .replace(/\[[^\]]*\]/g, "x")
      .replaceAll("(?", "(");
    const repetitions = shape.match(/[*+?{]/g)?.length ?? 0;
    const isPlain = !/\)[*+{]/.test(shape);
    this.#source = syntax.isWhole ? `^(?:${source})$` : source;
    this.#syntax = { ...syntax, ignoreCase };
    this.#meter = meter;
    this.#needsNative = /\\[1-9K]|\(\?<?[=!]/.test(source);
    this.#hasBoundary = /\\[bB<>]/.test(source);
    this.#isNativeSafe = !meter || (isPlain && repetitions <= 2);
    this.#prefersNative = isPlain && !shape.includes("|") && repetitions <= (meter ? 0 : 3) && dialect !== "perl";
    this.test("");
  }

  test(text: string): boolean {
    return this.#isNative(text) ? this.find(text, 0) !== undefined : this.#compileLinear(text).test(text);
  }

  find(text: string, from: number): Match | undefined {
    if (this.#isNative(text)) {
      const native = this.#compileNative();
      native.lastIndex = from;
      const found = native.exec(text);
      if (!found) return undefined;
      const [start, end] = [found.indices?.groups?.kept?.[0] ?? found.index, native.lastIndex];
      return { start, end, groups: [text.slice(start, end), ...found.slice(1)] };
    }
    const matcher = this.#compileLinear(text.slice(from, from + 200)).matcher(text);
    if (!matcher.find(from)) return undefined;
    const groups = Array.from({ length: matcher.groupCount() + 1 }, (_, n) => matcher.group(n) ?? undefined);
    return { start: matcher.start(), end: matcher.end(), groups };
  }

  /** An empty match directly after another does not count. */
  *all(text: string): Generator<Match> {
    let lastEnd = -1;
    for (let match = this.find(text, 0); match; ) {
      const { start, end } = match;
      if (start < end || start !== lastEnd) yield match;
      lastEnd = end;
      const from: number = start < end ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
      match = from > text.length ? undefined : this.find(text, from);
    }
  }

  /** `change` is told the number of each match, from 1, and may give nothing to leave it. */
  replace(text: string, change: (match: Match, count: number) => string | undefined, most = Infinity): string {
    let [result, position, count] = ["", 0, 0];
    for (const match of this.all(text)) {
      result += text.slice(position, match.start) + (change(match, ++count) ?? match.groups[0]);
      position = match.end;
      if (count >= most) break;
    }
    return result + text.slice(position);
  }

  #isNative(text: string): boolean {
    this.#meter?.step(1);
    // To RE2, only ASCII letters make a word.
    return this.#prefersNative || this.#needsNative || (this.#hasBoundary && /[\x80-\uffff]/.test(text));
  }

  #compileNative(): RegExp {
    if (!this.#isNativeSafe) throw new Unsupported("a pattern that may backtrack this much");
    const { ignoreCase, multiline } = this.#syntax;
    this.#native ??= this.#compile(() => {
      const source = this.#source.replace(/\\[bB<>]/g, (it) => BOUNDARIES[it] as string).replace("\\K", "(?<kept>)");
      const flags = `gsu${ignoreCase ? "i" : ""}${multiline ? "m" : ""}${source.includes("<kept>") ? "d" : ""}`;
      return new RegExp(source, flags);
    });
    return this.#native;
  }

  #compileLinear(searched: string): RE2JS {
    this.#meter?.step(searched.length >> 3);
    const { ignoreCase, multiline, dialect } = this.#syntax;
    const flags =
      RE2JS.DOTALL |
      (ignoreCase ? RE2JS.CASE_INSENSITIVE : 0) |
      (multiline ? RE2JS.MULTILINE : 0) |
      (dialect === "perl" ? 0 : RE2JS.LONGEST_MATCH);
    this.#linear ??= this.#compile(() => RE2JS.compile(this.#source.replace(/\\[<>]/g, "\\b"), flags));
    return this.#linear;
  }

  #compile<T>(compile: () => T): T {
    try {
      return compile();
    } catch {
      if (this.#syntax.dialect === "perl") throw new Unsupported("this regular expression");
      return invalid("Invalid regular expression");
    }
  }
}

/** A glob as `find -name` and `grep --include` read it. */
export function globPattern(glob: string, meter: Meter | undefined, ignoreCase = false): Pattern {
  const source = glob.replace(new RegExp(`${BRACKETS}|\\\\.|\\*+|\\W`, "gsu"), (token) => {
    if (token.startsWith("*")) return ".*";
    if (token.length > 2) return token.replace("[!", "[^");
    return token === "?" ? "." : token.replace(/^\\(.)/s, "$1").replace(/[.*?+^$|\\()[{]/, "\\$&");
  });
  return new Pattern(`^${source}$`, { dialect: "extended", ignoreCase }, meter);
}
