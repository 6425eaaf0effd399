import { Failure, Unsupported } from "../errors.ts";
import { unescapeText } from "../format.ts";
import { AWK_BRACKETS } from "../pattern.ts";
import { bounded } from "../process.ts";
import { Scanner } from "../scanner.ts";
import { Call, FUNCTIONS } from "./functions.ts";
import type { Machine } from "./machine.ts";
import {
  type Expression,
  fatal,
  Input,
  isTrue,
  scalarOf,
  tableOf,
  toNumber,
  type Value,
  type Variable,
} from "./values.ts";

export const NAME = /[a-zA-Z_]\w*/y;
const BLANKS = /([ \t\r]|\\\n|#.*)*/y;
const REGEX = new RegExp(`/(?:${AWK_BRACKETS}|\\\\.|[^/\\\\\\n[])*/`, "y");
const KEYWORDS =
  /^(BEGIN|END|function|if|else|while|do|for|break|continue|next|nextfile|exit|return|delete|print|printf|in)$/;
const LACKING =
  /^(system|strftime|mktime|patsplit|strtonum|typeof|isarray|and|or|xor|[lr]shift|switch|BEGINFILE|ENDFILE|PROCINFO|FPAT|FIELDWIDTHS|IGNORECASE|RT|ARGIND)$/;

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => (b === 0 ? fatal("division by zero attempted") : a / b),
  "%": (a, b) => (b === 0 ? fatal("division by zero attempted in `%'") : a % b),
  "^": (a, b) => a ** b,
  "**": (a, b) => a ** b,
};

export function assertSupported(name: string): void {
  if (LACKING.test(name)) throw new Unsupported(name);
}

/** Turns the expressions of a program into functions. */
export class ExpressionParser extends Scanner {
  readonly machine: Machine;
  readonly functions = new Map<string, (args: Variable[]) => Value>();
  readonly called = new Set<string>();
  /** Those of the function that is being read. */
  parameters: string[] = [];
  /** In the list of a `print`, `>` redirects. */
  #isPrinting = false;

  constructor(source: string, machine: Machine) {
    super(source);
    this.machine = machine;
  }

  sees(token: RegExp): boolean {
    this.take(BLANKS);
    return this.peek(token) !== undefined;
  }

  next(token: RegExp): string | undefined {
    return this.sees(token) ? this.take(token) : undefined;
  }

  expect(token: RegExp): string {
    return this.next(token) ?? this.fail();
  }

  fail(): never {
    throw new Failure(`syntax error at: ${this.rest.slice(0, 30) || "the end"}`);
  }

  skipLines(): void {
    while (this.next(/\n/y));
  }

  list(isPrinting = false): Expression[] {
    const before = this.#isPrinting;
    this.#isPrinting = isPrinting;
    const list = [this.expression()];
    while (this.next(/,/y)) {
      this.skipLines();
      list.push(this.expression());
    }
    this.#isPrinting = before;
    return list;
  }

  expression(): Expression {
    const left = this.#logical(/\|\|/y, true, () => this.#logical(/&&/y, false, () => this.#membership()));
    if (this.next(/\?/y)) {
      const yes = this.expression();
      this.expect(/:/y);
      const no = this.expression();
      return { get: () => (isTrue(left.get()) ? yes : no).get() };
    }
    return left;
  }

  key(list: Expression[]): () => string {
    const { machine } = this;
    const [only] = list;
    if (only && list.length === 1) return () => machine.text(only.get());
    return () => list.map((it) => machine.text(it.get())).join(machine.setting("SUBSEP"));
  }

  variable(name: string): () => Variable {
    assertSupported(name);
    const [{ machine }, at] = [this, this.parameters.indexOf(name)];
    const global = machine.global(name);
    return at < 0 ? () => global : () => machine.locals[at] as Variable;
  }

  concatenation(): Expression {
    const { machine } = this;
    const sum = (): Expression =>
      this.#arithmetic(/[-+](?!=)/y, () => this.#arithmetic(/[*/%](?!=)/y, () => this.#unary()));
    const parts = [sum()];
    while (this.sees(/[\w."$(]|!(?![=~])/y) && !KEYWORDS.test(this.peek(NAME) ?? "")) parts.push(sum());
    if (parts.length === 1) return parts[0] as Expression;
    return { get: () => bounded(parts.reduce((text, part) => text + machine.text(part.get()), "")) };
  }

  #logical(operator: RegExp, decisive: boolean, operand: () => Expression): Expression {
    const left = operand();
    if (!this.next(operator)) return left;
    this.skipLines();
    const right = this.#logical(operator, decisive, operand);
    return { get: () => Number(isTrue(left.get()) === decisive ? decisive : isTrue(right.get())) };
  }

  #membership(): Expression {
    const { machine } = this;
    let left = this.#comparison();
    for (let operator = this.next(/!?~|in\b/y); operator; operator = this.next(/!?~|in\b/y)) {
      if (operator === "in") {
        const [key, array] = [this.key(left.list ?? [left]), this.variable(this.expect(NAME))];
        left = { get: () => Number(tableOf(array()).has(key())) };
      } else {
        const [call, isWanted] = [new Call(machine, [left, this.#comparison()]), operator === "~"];
        left = { get: () => Number(machine.pattern(call.regex(1)).test(call.text(0)) === isWanted) };
      }
    }
    return left;
  }

  #comparison(): Expression {
    const left = this.concatenation();
    if (this.sees(/\|&?\s*getline/y)) throw new Unsupported("reading from a command with getline");
    const operator = this.next(this.#isPrinting ? /[<>=!]=|</y : /[<>=!]=|[<>]/y);
    if (!operator) return left;
    const right = this.concatenation();
    const [ifLess, ifSame, ifMore] = [/<|!/, /^[^!]=/, />|!/].map((it) => Number(it.test(operator)));
    return {
      get: () => {
        const order = this.machine.compare(left.get(), right.get());
        return order < 0 ? ifLess : order > 0 ? ifMore : ifSame;
      },
    };
  }

  #arithmetic(operators: RegExp, operand: () => Expression): Expression {
    let result = operand();
    for (let operator = this.next(operators); operator; operator = this.next(operators)) {
      const [left, right, work] = [result, operand(), ARITHMETIC[operator] ?? this.fail()];
      result = { get: () => work(toNumber(left.get()), toNumber(right.get())) };
    }
    return result;
  }

  #unary(): Expression {
    const operator = this.next(/!|-(?!-)|\+(?!\+)/y);
    if (!operator) return this.#arithmetic(/(\^|\*\*)(?!=)/y, this.#powerOperands());
    const operand = this.#unary();
    if (operator === "!") return { get: () => Number(!isTrue(operand.get())) };
    return { get: () => (operator === "-" ? -1 : 1) * toNumber(operand.get()) };
  }

  /** A power binds to the right, and its exponent may have a sign. */
  #powerOperands(): () => Expression {
    let count = 0;
    return () => (count++ === 0 ? this.#change() : this.#unary());
  }

  /** An operand with its increment or its assignment. */
  #change(): Expression {
    const prefix = this.next(/\+\+|--/y);
    const operand = this.#primary();
    const { place } = operand;
    if (!place) return prefix ? this.fail() : operand;
    const operator = prefix ?? this.next(/\+\+|--|(\*\*|[-+*/%^])?=(?!=)/y);
    if (!operator) return operand;
    const isStep = !operator.endsWith("=");
    if (!isStep) this.skipLines();
    const right: Expression = isStep ? { get: () => 1 } : this.expression();
    const work = ARITHMETIC[operator.slice(0, -1)];
    return {
      get() {
        const [given, target] = [right.get(), place()];
        const before = work ? toNumber(target.get()) : 0;
        const value = work ? work(before, toNumber(given)) : given;
        target.set(value);
        return isStep && !prefix ? before : value;
      },
    };
  }

  #primary(): Expression {
    const { machine } = this;
    const constant = this.next(/(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|"(\\.|[^"\\\n])*"/sy);
    if (constant) {
      const text = constant.slice(1, -1).replaceAll("\\\n", "");
      const value = constant.startsWith('"')
        ? unescapeText(text, { plain: '\\"/.[]()*+?{}|^$&' })
        : Number(constant.replace(/^0(?=[0-7]+$)/, "0o"));
      return { get: () => value };
    }
    const regex = this.next(REGEX)?.slice(1, -1);
    if (regex !== undefined)
      return { regex, get: () => Number(machine.pattern(regex).test(machine.text(machine.field(0)))) };
    if (this.next(/\(/y)) {
      const list = this.list();
      this.expect(/\)/y);
      return { list, get: (list[0] as Expression).get };
    }
    if (this.next(/\$/y)) {
      const index = this.sees(/[-+]/y) ? this.#unary() : this.#primary();
      return assignable(() => {
        const number = Math.trunc(toNumber(index.get()));
        return { get: () => machine.field(number), set: (value) => machine.setField(number, value) };
      });
    }
    if (this.sees(/@/y)) throw new Unsupported("@");
    if (KEYWORDS.test(this.peek(NAME) ?? "")) this.fail();
    return this.#named(this.expect(NAME));
  }

  #named(name: string): Expression {
    const { machine } = this;
    const variable = this.variable(name);
    if (name === "getline") return this.#getline();
    if (Object.hasOwn(FUNCTIONS, name) || this.peek(/\(/y)) return this.#call(name);
    if (name === "NF")
      return assignable(() => ({ get: () => machine.fields.length, set: (it) => machine.setFieldCount(toNumber(it)) }));
    if (!this.next(/\[/y)) {
      const place = {
        get: () => scalarOf(variable()),
        set: (value: Value) => void Object.assign(variable(), { value }),
      };
      return { get: place.get, place: () => place, variable };
    }
    const keyOf = this.key(this.list());
    this.expect(/\]/y);
    if (this.sees(/\[/y)) throw new Unsupported("an array of arrays");
    if (name === "ARGV" && this.sees(/=(?!=)/y)) throw new Unsupported("changing ARGV");
    return assignable(() => {
      const [table, key] = [tableOf(variable()), keyOf()];
      if (!table.has(key)) machine.store(table, key, undefined);
      return { get: () => table.get(key), set: (value) => machine.store(table, key, value) };
    });
  }

  #call(name: string): Expression {
    const hasList = this.next(/\(/y);
    const args = !hasList || this.sees(/\)/y) ? [] : this.list();
    if (hasList) this.expect(/\)/y);
    const [builtIn, call] = [Object.hasOwn(FUNCTIONS, name) && FUNCTIONS[name], new Call(this.machine, args)];
    if (builtIn) return { get: () => builtIn(call) };
    this.called.add(name);
    const pass = ({ variable, get }: Expression): Variable =>
      variable ? { value: variable().value, origin: variable() } : { value: get() };
    return { get: () => this.functions.get(name)?.(args.map(pass)) };
  }

  #getline(): Expression {
    const { machine } = this;
    const target = this.sees(/[a-zA-Z_$]/y) ? this.#primary() : undefined;
    const file = this.next(/</y) ? this.#primary() : undefined;
    return {
      get() {
        const record = file ? machine.readFrom(machine.text(file.get())) : (machine.nextRecord() ?? 0);
        if (typeof record === "number") return record;
        if (target) target.place?.().set(new Input(record));
        else machine.setField(0, record);
        return 1;
      },
    };
  }
}

function assignable(place: NonNullable<Expression["place"]>): Expression {
  return { place, get: () => place().get() };
}
