import { ExpressionParser, NAME } from "./expressions.ts";
import { Call, sprintf } from "./functions.ts";
import { type Expression, fatal, isTrue, tableOf, toNumber, type Value } from "./values.ts";

/** Gives what cuts the statements around it short, if anything. */
type Statement = () => "break" | "continue" | { returned: Value } | undefined;

/** Leaves the rules, from any depth of calls. */
export class Jump {
  readonly to: string;
  readonly exitCode: number | undefined;

  constructor(to: string, exitCode?: number) {
    this.to = to;
    this.exitCode = exitCode;
  }
}

const END = /[;\n}]|$/y;
const NOTHING: Statement = () => undefined;

/** Turns a whole program into functions. */
export class ProgramParser extends ExpressionParser {
  parse(): Record<"BEGIN" | "main" | "END", Statement[]> {
    const rules = { BEGIN: [] as Statement[], main: [] as Statement[], END: [] as Statement[] };
    for (this.#skipEnds(); !this.isAtEnd; this.#skipEnds()) {
      const keyword = this.next(/(BEGIN|END|function|func)\b/y);
      if (keyword === "BEGIN" || keyword === "END") rules[keyword].push(this.#block());
      else if (keyword) this.#function();
      else rules.main.push(this.#rule());
    }
    for (const name of this.called) if (!this.functions.has(name)) fatal(`function \`${name}' not defined`);
    return rules;
  }

  #skipEnds(): void {
    while (this.next(/[;\n]/y));
  }

  #function(): void {
    const { machine } = this;
    const name = this.expect(NAME);
    const parameters = this.expect(/\([\w\s,]*\)/y).match(/\w+/g) ?? [];
    this.parameters = parameters;
    this.skipLines();
    const body = this.#block();
    this.parameters = [];
    this.functions.set(name, (args) => {
      const callers = machine.locals;
      machine.locals = parameters.map((_, at) => args[at] ?? {});
      const outcome = body();
      machine.locals = callers;
      return typeof outcome === "object" ? outcome.returned : undefined;
    });
  }

  #rule(): Statement {
    const [from, to] = this.sees(/\{/y) ? [] : this.list();
    const action = this.sees(/\{/y) ? this.#block() : this.#output("print", [], undefined, undefined);
    let isOpen = false;
    return () => {
      if (from && !isOpen && !isTrue(from.get())) return undefined;
      isOpen = to !== undefined && !isTrue(to.get());
      return action();
    };
  }

  #block(): Statement {
    this.expect(/\{/y);
    const statements: Statement[] = [];
    for (this.#skipEnds(); !this.next(/\}/y); this.#skipEnds()) statements.push(this.#statement());
    const { meter } = this.machine.process;
    return () => {
      meter?.step(statements.length);
      for (const statement of statements) {
        const outcome = statement();
        if (outcome) return outcome;
      }
      return undefined;
    };
  }

  #statement(): Statement {
    this.skipLines();
    if (this.sees(/\{/y)) return this.#block();
    if (this.next(/;/y)) return NOTHING;
    if (this.next(/if\b/y)) {
      const [condition, yes] = [this.#condition(), this.#statement()];
      const before = this.at;
      this.#skipEnds();
      const no = this.next(/else\b/y) ? this.#statement() : undefined;
      if (!no) this.at = before;
      return () => (isTrue(condition.get()) ? yes() : no?.());
    }
    if (this.next(/while\b/y)) {
      const condition = this.#condition();
      return this.#loop(this.#statement(), function* () {
        while (isTrue(condition.get())) yield;
      });
    }
    if (this.next(/do\b/y)) {
      const body = this.#statement();
      this.#skipEnds();
      this.expect(/while\b/y);
      const condition = this.#condition();
      return this.#loop(body, function* () {
        do yield;
        while (isTrue(condition.get()));
      });
    }
    if (this.next(/for\s*\(/y)) return this.#for();
    const statement = this.#simple();
    if (!this.sees(END)) this.fail();
    return statement;
  }

  #condition(): Expression {
    this.expect(/\(/y);
    const condition = this.expression();
    this.expect(/\)/y);
    return condition;
  }

  #loop(body: Statement, rounds: () => Iterable<void>): Statement {
    const { meter } = this.machine.process;
    return () => {
      for (const _ of rounds()) {
        meter?.step(1);
        const outcome = body();
        if (outcome && outcome !== "continue") return outcome === "break" ? undefined : outcome;
      }
      return undefined;
    };
  }

  #for(): Statement {
    const [name, , array] = this.next(/\w+\s+in\s+\w+\s*\)/y)?.match(/\w+/g) ?? [];
    if (name && array) {
      const [variable, table] = [this.variable(name), this.variable(array)];
      return this.#loop(this.#statement(), function* () {
        const keys = [...tableOf(table()).keys()];
        // No order is promised, but programs count on gawk's for whole numbers.
        if (keys.every((key) => /^\d+$/.test(key))) keys.sort((a, b) => Number(a) - Number(b));
        for (const key of keys) {
          variable().value = key;
          yield;
        }
      });
    }
    const [start, condition, step] = [/;/y, /;/y, /\)/y].map((end) => {
      this.skipLines();
      const part = this.sees(end) ? undefined : this.expression();
      this.expect(end);
      return part;
    });
    return this.#loop(this.#statement(), function* () {
      for (start?.get(); !condition || isTrue(condition.get()); step?.get()) yield;
    });
  }

  #simple(): Statement {
    const keyword = this.next(/(break|continue|next|nextfile|exit|return|delete|print|printf)\b/y);
    if (keyword === "break" || keyword === "continue") return () => keyword;
    if (keyword === "print" || keyword === "printf") {
      const list = this.sees(/[;\n}>|]|$/y) ? [] : this.list(true);
      const operator = this.next(/>>?|\|/y);
      return this.#output(
        keyword,
        (list.length === 1 && list[0]?.list) || list,
        operator,
        operator ? this.concatenation() : undefined,
      );
    }
    if (keyword === "delete") {
      const array = this.variable(this.expect(NAME));
      const key = this.next(/\[/y) ? this.key(this.list()) : undefined;
      if (key) this.expect(/\]/y);
      return () => void (key ? tableOf(array()).delete(key()) : tableOf(array()).clear());
    }
    const value = keyword && this.sees(END) ? undefined : this.expression();
    if (keyword === "return") return () => ({ returned: value?.get() });
    if (!keyword) return () => void value?.get();
    return () => {
      throw new Jump(keyword, value && toNumber(value.get()));
    };
  }

  #output(
    keyword: string,
    list: Expression[],
    operator: string | undefined,
    target: Expression | undefined,
  ): Statement {
    const { machine } = this;
    const call = new Call(machine, list);
    const line = (): string => {
      const values = list.length > 0 ? list.map((it) => it.get()) : [machine.field(0)];
      return values.map((it) => machine.text(it, "OFMT")).join(machine.setting("OFS")) + machine.setting("ORS");
    };
    return () => {
      const text = keyword === "printf" ? sprintf(call) : line();
      const name = target ? machine.text(target.get()) : "/dev/stdout";
      if (machine.closed.delete(name) && operator === ">") machine.outputs.delete(`>${name}`);
      machine.write(name === "/dev/stdout" ? "" : operator + name, text);
      return undefined;
    };
  }
}
