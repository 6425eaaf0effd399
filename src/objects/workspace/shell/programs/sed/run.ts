import { limits } from "../../../../../limits/index.ts";
import { Failure, Unsupported } from "../errors.ts";
import type { Match, Pattern } from "../pattern.ts";
import { bounded, type Process } from "../process.ts";
import { type Address, type Instruction, parseSed, type Substitution } from "./parse.ts";

/** Runs a script over streams of lines. */
class Editor {
  hasQuit = false;
  /** The files of `r` and `w`, by their names. */
  readonly files = { r: new Map<string, string>(), w: new Map<string, string>() };
  readonly #process: Process;
  readonly #program: Instruction[];
  readonly #isQuiet: boolean;
  readonly #end: string;
  /** For each open range, the line on which it opened. */
  readonly #ranges = new Map<Instruction, number>();
  #lines: string[] = [];
  #number = 0;
  #space = "";
  #held = "";
  #output = "";
  #appended = "";
  #lastPattern: Pattern | undefined;
  #lacksLastEnd = false;
  #owesEnd = false;

  constructor(process: Process, program: Instruction[], isQuiet: boolean, end: string) {
    this.#process = process;
    this.#program = program;
    this.#isQuiet = isQuiet;
    this.#end = end;
  }

  edit(texts: string[]): string {
    this.#lines = texts.flatMap((text) => this.#process.lines(text, this.#end));
    this.#lacksLastEnd = !texts.findLast(Boolean)?.endsWith(this.#end);
    [this.#number, this.#output, this.#owesEnd] = [0, "", false];
    this.#ranges.clear();
    for (const it of this.#program)
      if (isLine(it.from) && it.from.line === 0 && it.from.step === 0) this.#ranges.set(it, 0);
    while (!this.hasQuit && !this.#isLast) {
      this.#space = this.#next();
      if (this.#cycle() && !this.#isQuiet) this.#printSpace();
      this.#flush();
    }
    return this.#output;
  }

  get #isLast(): boolean {
    return this.#number >= this.#lines.length;
  }

  #next(): string {
    this.#flush();
    return this.#lines[this.#number++] as string;
  }

  #flush(): void {
    if (this.#appended !== "") this.#print(this.#appended);
    this.#appended = "";
  }

  #print(text: string): void {
    this.#output += (this.#owesEnd ? this.#end : "") + text;
    this.#owesEnd = false;
    if (this.#output.length > 2 * limits.fileBytes) bounded(this.#output);
  }

  #printSpace(): void {
    const lacksEnd = this.#isLast && this.#lacksLastEnd;
    this.#print(this.#space + (lacksEnd ? "" : this.#end));
    this.#owesEnd = lacksEnd;
  }

  #use(pattern: Pattern | undefined): Pattern {
    this.#lastPattern = pattern ?? this.#lastPattern;
    if (!this.#lastPattern) throw new Failure("no previous regular expression");
    return this.#lastPattern;
  }

  #isAt(address: Address): boolean {
    if (address === "last") return this.#isLast;
    if ("pattern" in address) return this.#use(address.pattern).test(this.#space);
    if ("more" in address) throw new Failure("invalid usage of +N as first address");
    const { line, step } = address;
    return step > 0 ? this.#number >= line && (this.#number - line) % step === 0 : this.#number === line;
  }

  #selects(instruction: Instruction): boolean {
    const { from, to } = instruction;
    if (!from || !to) return !from || this.#isAt(from);
    const opened = this.#ranges.get(instruction);
    const last = isLine(to) ? to.line : to !== "last" && "more" in to ? (opened ?? this.#number) + to.more : undefined;
    if (opened === undefined) {
      // The first line of a range may have been deleted, or read by `N`, before this instruction saw it.
      const isPast =
        isLine(from) &&
        from.step === 0 &&
        this.#number > from.line &&
        (to === "last" || (isLine(to) && this.#number <= to.line));
      if (!isPast && !this.#isAt(from)) return false;
      if (last === undefined ? !(to === "last" && this.#isLast) : last > this.#number)
        this.#ranges.set(instruction, this.#number);
      return true;
    }
    if (last === undefined ? this.#isAt(to) : this.#number >= last) this.#ranges.delete(instruction);
    return last === undefined || this.#number <= last;
  }

  #substitute({ pattern, replace, first, flags }: Substitution): boolean {
    let isReplaced = false;
    const change = (match: Match, count: number): string | undefined => {
      isReplaced ||= count >= first;
      return count >= first ? replace(match) : undefined;
    };
    this.#space = this.#use(pattern).replace(this.#space, change, flags.includes("g") ? Infinity : first);
    if (isReplaced && flags.includes("p")) this.#printSpace();
    return isReplaced;
  }

  /** Tells whether the pattern space is left to be printed. */
  #cycle(): boolean {
    const end = this.#end;
    let isReplaced = false;
    for (let at = 0; at < this.#program.length; ) {
      const instruction = this.#program[at++] as Instruction;
      const { name, text, target = at } = instruction;
      this.#process.meter?.step(1);
      if (Math.max(this.#space.length, this.#held.length) > limits.fileBytes) bounded(this.#space + this.#held);
      if (this.#selects(instruction) === instruction.isNegated) {
        if (name === "{") at = target;
        continue;
      }
      switch (name) {
        case "s":
          isReplaced = this.#substitute(instruction.substitution as Substitution) || isReplaced;
          break;
        case "y":
          this.#space = this.#space.replace(/./gsu, (it) => instruction.mapping?.get(it) ?? it);
          break;
        case "p":
          this.#printSpace();
          break;
        case "P":
          this.#print(this.#space.split(end, 1)[0] + end);
          break;
        case "=":
          this.#print(`${this.#number}\n`);
          break;
        case "i":
          this.#print(`${text}\n`);
          break;
        case "a":
          if (text === "") this.#lacksLastEnd = false;
          else this.#appended += `${text}\n`;
          break;
        case "r":
          this.#appended += this.files.r.get(text);
          break;
        case "w":
          this.files.w.set(text, bounded(this.files.w.get(text) + this.#space + end));
          break;
        case "c":
          if (instruction.isNegated || !this.#ranges.has(instruction)) this.#print(`${text}\n`);
          return false;
        case "d":
          return false;
        case "D":
          if (!this.#space.includes(end)) return false;
          this.#space = this.#space.slice(this.#space.indexOf(end) + 1);
          at = 0;
          break;
        case "n":
        case "N":
          if (this.#isLast) return true;
          if (name === "n" && !this.#isQuiet) this.#printSpace();
          this.#space = (name === "N" ? this.#space + end : "") + this.#next();
          break;
        case "g":
          this.#space = this.#held;
          break;
        case "G":
          this.#space += end + this.#held;
          break;
        case "h":
          this.#held = this.#space;
          break;
        case "H":
          this.#held += end + this.#space;
          break;
        case "x":
          [this.#space, this.#held] = [this.#held, this.#space];
          break;
        case "z":
          this.#space = "";
          break;
        case "b":
          at = target;
          break;
        case "t":
        case "T":
          if (isReplaced === (name === "t")) at = target;
          isReplaced = false;
          break;
        case "q":
        case "Q":
          this.hasQuit = true;
          this.#process.exitCode = Number(text);
          return name === "q";
      }
    }
    return true;
  }
}

function isLine(address: Address | undefined): address is { line: number; step: number } {
  return typeof address === "object" && "line" in address;
}

export async function sed(process: Process): Promise<void> {
  const options = process.options(
    "n/quiet/silent e/expression: f/file: E/r/regexp-extended i/in-place? s/separate z/null-data u",
  );
  const paths = [...options.operands];
  const scripts = options.has("e", "f") ? [] : paths.splice(0, 1);
  for (const [name, value] of options.given)
    if (name === "e" || name === "f") scripts.push(name === "e" ? value : await process.read(value));
  if (scripts.length === 0) throw new Failure("a script is needed");
  const suffix = options.get("i");
  if (suffix !== undefined && paths.length === 0) throw new Failure("no input files");
  if (/[*/]/.test(suffix ?? "")) throw new Unsupported("a backup's name with * or /");
  const program = parseSed(scripts.join("\n"), options.has("E"), process.meter);
  const editor = new Editor(process, program, options.has("n"), options.has("z") ? "\0" : "\n");
  for (const { name, text } of program) {
    if (name === "r") editor.files.r.set(text, await process.read(text).catch(() => ""));
    if (name === "w") editor.files.w.set(text, "");
  }
  const joined: string[] = [];
  for await (const { path, text } of process.inputs(paths, 2)) {
    if (editor.hasQuit) break;
    if (!options.has("i", "s")) joined.push(text);
    else if (suffix === undefined) process.print(editor.edit([text]));
    else {
      const edited = editor.edit([text]);
      if (suffix) await process.shell.fs.cp(process.resolve(path), process.resolve(path + suffix));
      await process.write(path, edited);
    }
  }
  process.print(editor.edit(joined));
  for (const [path, text] of editor.files.w) await process.write(path, text);
}
