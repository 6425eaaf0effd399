import { Failure } from "../errors.ts";

/** Text from the input, which compares as a number if it looks like one. */
export class Input {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type Value = number | string | Input | undefined;
export type Table = Map<string, Value>;

export interface Variable {
  value?: Value | Table;
  /** For a parameter: the caller's variable, which becomes an array if this one does. */
  origin?: Variable;
}

/** A piece of a program, ready to run. */
export interface Expression {
  get(): Value;
  /** Finds the place once, for an expression that can be assigned to. */
  place?(): { get(): Value; set(value: Value): void };
  variable?(): Variable;
  /** The source of a regular expression between slashes. */
  regex?: string;
  /** The members of a list in parentheses. */
  list?: Expression[];
}

const NUMBER = /^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?/;

export function isNumeric(value: Value): boolean {
  if (!(value instanceof Input)) return typeof value !== "string";
  return NUMBER.exec(value.text)?.[0].length === value.text.trimEnd().length;
}

export function toNumber(value: Value): number {
  if (typeof value === "number") return value;
  return Number(NUMBER.exec(value instanceof Input ? value.text : (value ?? ""))?.[0] ?? 0);
}

export function isTrue(value: Value): boolean {
  return isNumeric(value) ? toNumber(value) !== 0 : (value instanceof Input ? value.text : value) !== "";
}

export function fatal(message: string): never {
  throw new Failure(`fatal: ${message}`, 2);
}

export function tableOf(variable: Variable | undefined): Table {
  if (variable && variable.value === undefined) variable.value = variable.origin ? tableOf(variable.origin) : new Map();
  return variable?.value instanceof Map ? variable.value : fatal("attempt to use a scalar as an array");
}

export function scalarOf({ value }: Variable): Value {
  return value instanceof Map ? fatal("attempt to use an array in a scalar context") : value;
}
