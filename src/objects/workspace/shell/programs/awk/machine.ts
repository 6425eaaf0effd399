import { compareTexts } from "../../bytes.ts";
import { Unsupported } from "../errors.ts";
import { formatNumber, unescapeText } from "../format.ts";
import { Pattern } from "../pattern.ts";
import { bounded, type Process } from "../process.ts";
import { fatal, Input, isNumeric, scalarOf, type Table, toNumber, type Value, type Variable } from "./values.ts";

const DEFAULTS = {
  FS: " ",
  OFS: " ",
  ORS: "\n",
  RS: "\n",
  SUBSEP: "\x1c",
  CONVFMT: "%.6g",
  OFMT: "%.6g",
  NR: 0,
  FNR: 0,
};
const KEPT_PATTERNS = 500;

/** The program cannot wait for a file. It ends with this, and starts again once the file is at hand. */
export class FileNeeded extends Error {}

/** The state of a running program: its variables, its record, and what it reads and writes. */
export class Machine {
  readonly process: Process;
  /** By operator and name, as in `>out`. It is all written when the program ends. */
  readonly outputs = new Map<string, string>();
  locals: Variable[] = [];
  readonly #files: Map<string, string | undefined>;
  readonly #operands: string[];
  readonly #globals = new Map<string, Variable>(Object.entries(DEFAULTS).map(([name, value]) => [name, { value }]));
  readonly #patterns = new Map<string, Pattern>();
  readonly #readers = new Map<string, Iterator<string>>();
  #main: Iterator<string> | undefined;
  #record = "";
  #separator = " ";
  #fields: Value[] | undefined;
  #entries = 0;

  constructor(process: Process, operands: string[], files: Map<string, string | undefined>) {
    this.process = process;
    this.#operands = [...operands];
    this.#files = files;
  }

  global(name: string): Variable {
    if (!this.#globals.has(name)) this.#globals.set(name, {});
    return this.#globals.get(name) as Variable;
  }

  setting(name: string): string {
    return this.text(scalarOf(this.global(name)));
  }

  /** Applies `name=value`, if that is what it is. */
  assign(written: string): boolean {
    const [, name, value = ""] = /^([a-zA-Z_]\w*)=(.*)$/s.exec(written) ?? [];
    if (name) this.global(name).value = new Input(unescapeText(value, { plain: '\\"/' }));
    return name !== undefined;
  }

  text(value: Value, format = "CONVFMT"): string {
    if (typeof value !== "number") return value instanceof Input ? value.text : (value ?? "");
    if (Number.isInteger(value)) return String(Number.isSafeInteger(value) ? value : BigInt(value));
    return formatNumber(this.setting(format), value);
  }

  compare(a: Value, b: Value): number {
    return isNumeric(a) && isNumeric(b) ? toNumber(a) - toNumber(b) : compareTexts(this.text(a), this.text(b));
  }

  store(table: Table, key: string, value: Value): void {
    if (!table.has(key)) this.process.hold(Math.max(table.size, ++this.#entries / 4));
    table.set(key, value);
  }

  pattern(source: string): Pattern {
    if (this.#patterns.size > KEPT_PATTERNS) this.#patterns.clear();
    const pattern =
      this.#patterns.get(source) ?? new Pattern(source, { dialect: "extended", escapes: "awk" }, this.process.meter);
    this.#patterns.set(source, pattern);
    return pattern;
  }

  split(text: string, separator: string, isRegex = false): string[] {
    if (text === "") return [];
    if (separator === "") return [...text];
    if (separator === " " && !isRegex) return text.match(/[^ \t\n]+/g) ?? [];
    if (separator.length === 1 && !isRegex) return text.split(separator);
    const cuts = [...this.pattern(separator).all(text)].filter(({ start, end }) => start < end);
    return [0, ...cuts.map(({ end }) => end)].map((from, at) => text.slice(from, cuts[at]?.start));
  }

  get fields(): Value[] {
    if (this.#fields) return this.#fields;
    const parts = this.setting("RS") === "" ? this.#record.split("\n") : [this.#record];
    this.#fields = parts.flatMap((part) => this.split(part, this.#separator)).map((it) => new Input(it));
    return this.#fields;
  }

  field(number: number): Value {
    if (number < 0) fatal(`attempt to access field ${number}`);
    return number === 0 ? new Input(this.#record) : number > this.fields.length ? "" : this.fields[number - 1];
  }

  setField(number: number, value: Value): void {
    if (number < 0) fatal(`attempt to access field ${number}`);
    if (number === 0) [this.#record, this.#separator, this.#fields] = [this.text(value), this.setting("FS"), undefined];
    else {
      this.fields[number - 1] = value;
      this.setFieldCount(this.fields.length);
    }
  }

  setFieldCount(count: number): void {
    this.process.hold(count);
    this.#fields = Array.from({ length: count }, (_, at) => this.fields[at] ?? "");
    this.#record = bounded(this.#fields.map((it) => this.text(it)).join(this.setting("OFS")));
  }

  nextRecord(): string | undefined {
    for (;;) {
      const next = this.#main?.next();
      if (next && !next.done) {
        for (const name of ["NR", "FNR"]) this.global(name).value = toNumber(scalarOf(this.global(name))) + 1;
        return next.value;
      }
      const operand = this.#operands.shift();
      if (operand === undefined) return undefined;
      if (this.assign(operand)) continue;
      this.#main = this.#open(operand) ?? fatal(`cannot open file \`${operand}' for reading`);
      this.global("FILENAME").value = operand;
      this.global("FNR").value = 0;
    }
  }

  skipFile(): void {
    this.#main = [].values();
  }

  /** -1 if there is no such file, and 0 at its end. */
  readFrom(path: string): string | number {
    const reader = this.#readers.get(path) ?? this.#open(path);
    if (reader) this.#readers.set(path, reader);
    return reader ? (reader.next().value ?? 0) : -1;
  }

  write(target: string, text: string): void {
    this.outputs.set(target, bounded((this.outputs.get(target) ?? "") + text));
  }

  close(name: string): void {
    if (this.outputs.has(`|${name}`)) throw new Unsupported("closing a pipe");
    this.#readers.delete(name);
    this.closed.add(name);
  }

  /** A file that is opened anew with `>` starts empty. */
  readonly closed = new Set<string>();

  #open(path: string): Iterator<string> | undefined {
    if (this.outputs.has(`>${path}`) || this.outputs.has(`>>${path}`))
      throw new Unsupported("reading a file after writing it");
    if (!this.#files.has(path)) throw new FileNeeded(path);
    const text = this.#files.get(path);
    if (text === undefined) return undefined;
    const separator = this.setting("RS");
    const records =
      separator === ""
        ? text.replace(/^\n+|\n+$/g, "").split(/\n\n+/)
        : separator.length > 1
          ? this.split(text, separator)
          : undefined;
    if (records?.at(-1) === "") records.pop();
    return (records ?? this.process.lines(text, separator)).values();
  }
}
