import { Unsupported } from "../errors.ts";
import { format } from "../format.ts";
import type { Match } from "../pattern.ts";
import { bounded } from "../process.ts";
import type { Machine } from "./machine.ts";
import { type Expression, fatal, Input, isNumeric, type Table, tableOf, toNumber, type Value } from "./values.ts";

/** The arguments of a call. Each is worked out when it is asked for. */
export class Call {
  readonly machine: Machine;
  readonly args: Expression[];

  constructor(machine: Machine, args: Expression[]) {
    this.machine = machine;
    this.args = args;
  }

  arg(at: number): Expression {
    return this.args[at] ?? fatal("not enough arguments");
  }

  number(at: number): number {
    return toNumber(this.arg(at).get());
  }

  text(at: number): string {
    return this.machine.text(this.arg(at).get());
  }

  textOrRecord(at: number): string {
    return this.args[at] ? this.text(at) : this.machine.text(this.machine.field(0));
  }

  regex(at: number): string {
    return this.arg(at).regex ?? this.text(at);
  }

  table(at: number): Table {
    return tableOf(this.arg(at).variable?.());
  }

  fill(at: number, values: Value[], first = 1): number {
    const table = this.table(at);
    table.clear();
    this.machine.process.hold(values.length);
    for (const [index, value] of values.entries()) table.set(String(index + first), value);
    return values.length;
  }
}

const hasPairs = (text: string): boolean => /[\ud800-\udfff]/.test(text);
const lengthOf = (text: string): number => (hasPairs(text) ? [...text] : text).length;

function expand(replacement: string, { groups }: Match, tokens: RegExp): string {
  return replacement.replace(
    tokens,
    (it) => (it === "&" ? groups[0] : /\d/.test(it) ? groups[Number(it[1])] : it[1]) ?? "",
  );
}

function substitute(call: Call, most: number): number {
  const { machine } = call;
  const [pattern, replacement] = [machine.pattern(call.regex(0)), call.text(1)];
  const record = { get: () => machine.field(0), set: (value: Value) => machine.setField(0, value) };
  const place = call.args[2] ? (call.args[2].place?.() ?? fatal("the target is not changeable")) : record;
  let count = 0;
  const change = (match: Match, number: number): string => {
    count = number;
    return expand(replacement, match, /\\\\(?=&)|\\&|&/g);
  };
  const changed = bounded(pattern.replace(machine.text(place.get()), change, most));
  if (count > 0) place.set(changed);
  return count;
}

export function sprintf(call: Call): string {
  let at = 1;
  const text = (kind: string): string => {
    if (kind === "b" || kind === "q") throw new Unsupported(`%${kind}`);
    const value = call.arg(at++).get();
    if (kind === "s") return call.machine.text(value);
    return isNumeric(value) ? String.fromCodePoint(toNumber(value)) : ([...call.machine.text(value)][0] ?? "");
  };
  return bounded(format(call.text(0), { number: () => call.number(at++), text, lengthOf, literal: String }));
}

function sorted(call: Call, values: Value[]): number {
  if (call.args.length > 2) throw new Unsupported("a named order");
  const { machine } = call;
  return call.fill(
    call.args.length - 1,
    values.sort((a, b) => Number(isNumeric(b)) - Number(isNumeric(a)) || machine.compare(a, b)),
  );
}

const math = (work: (value: number) => number) => (call: Call) => work(call.number(0));

export const FUNCTIONS: Record<string, (call: Call) => Value> = {
  length(call) {
    const value = call.args[0]?.variable?.().value;
    return value instanceof Map ? value.size : lengthOf(call.textOrRecord(0));
  },
  substr(call) {
    const text = call.text(0);
    const start = Math.max(0, Math.trunc(call.number(1)) - 1);
    const end = call.args[2] ? start + Math.max(0, Math.trunc(call.number(2))) : undefined;
    return hasPairs(text) ? [...text].slice(start, end).join("") : text.slice(start, end);
  },
  index(call) {
    const text = call.text(0);
    const at = text.indexOf(call.text(1));
    return at < 0 ? 0 : lengthOf(text.slice(0, at)) + 1;
  },
  split(call) {
    if (call.args[3]) throw new Unsupported("split with four arguments");
    const separator = call.args[2] ? call.regex(2) : call.machine.setting("FS");
    const parts = call.machine.split(call.text(0), separator, call.args[2]?.regex !== undefined);
    return call.fill(
      1,
      parts.map((part) => new Input(part)),
    );
  },
  sub: (call) => substitute(call, 1),
  gsub: (call) => substitute(call, Infinity),
  gensub(call) {
    const [replacement, how] = [call.text(1), call.text(2)];
    const change = (match: Match, count: number): string | undefined =>
      /^g/i.test(how) || count === (Number(how) || 1) ? expand(replacement, match, /\\[\d&\\]|&/g) : undefined;
    return bounded(call.machine.pattern(call.regex(0)).replace(call.textOrRecord(3), change));
  },
  match(call) {
    const text = call.text(0);
    const match = call.machine.pattern(call.regex(1)).find(text, 0);
    const start = match ? lengthOf(text.slice(0, match.start)) + 1 : 0;
    call.machine.global("RSTART").value = start;
    call.machine.global("RLENGTH").value = match ? lengthOf(match.groups[0] ?? "") : -1;
    if (call.args[2]) call.fill(2, match?.groups.map((group) => new Input(group ?? "")) ?? [], 0);
    return start;
  },
  sprintf,
  tolower: (call) => call.text(0).toLowerCase(),
  toupper: (call) => call.text(0).toUpperCase(),
  asort: (call) => sorted(call, [...call.table(0).values()]),
  asorti: (call) => sorted(call, [...call.table(0).keys()]),
  int: math(Math.trunc),
  sqrt: math(Math.sqrt),
  exp: math(Math.exp),
  log: math(Math.log),
  sin: math(Math.sin),
  cos: math(Math.cos),
  atan2: (call) => Math.atan2(call.number(0), call.number(1)),
  rand: () => Math.random(),
  srand(call) {
    if (call.args[0]) throw new Unsupported("srand with a seed");
    return 0;
  },
  systime: () => Math.floor(Date.now() / 1000),
  fflush: () => 0,
  close(call) {
    call.machine.close(call.text(0));
    return 0;
  },
};
