import { Failure, Unsupported } from "../errors.ts";
import { bounded } from "../process.ts";
import { Scanner } from "../scanner.ts";
import {
  alternative,
  assignment,
  attempt,
  bind,
  type Callable,
  collect,
  combine,
  constant,
  descend,
  extend,
  type Filter,
  fold,
  type Item,
  identity,
  iterate,
  pipe,
  type Scope,
  valuesOf,
  withEach,
} from "./filters.ts";
import { objectOf } from "./functions.ts";
import { describe, fail, isTrue, type Json } from "./json.ts";
import { index, operate } from "./operations.ts";

const NAME = /[a-zA-Z_]\w*/y;
const VARIABLE = /\$\w+/y;

type Binder = (value: Json, scope: Scope) => Scope;

/** Turns a program into a filter. */
export class Parser extends Scanner {
  /** The variables and functions that are in scope where the parser stands. */
  readonly #known: string[];

  constructor(source: string, known: string[]) {
    super(source);
    this.#known = known;
  }

  parse(): Filter {
    const filter = this.#pipe();
    this.#expect(/$/y);
    return filter;
  }

  #sees(token: RegExp): boolean {
    this.take(/(\s|#.*)*/y);
    return this.peek(token) !== undefined;
  }

  #next(token: RegExp): string | undefined {
    return this.#sees(token) ? this.take(token) : undefined;
  }

  #expect(token: RegExp): string {
    const found = this.#next(token);
    if (found === undefined) throw new Failure(`error: syntax error at: ${this.rest.slice(0, 30) || "the end"}`, 3);
    return found;
  }

  #until(end: RegExp): Filter {
    const filter = this.#pipe();
    this.#expect(end);
    return filter;
  }

  #separated<T>(separator: RegExp, end: RegExp, read: () => T): T[] {
    const items: T[] = [];
    while (!this.#next(end)) {
      items.push(read());
      if (!this.#sees(end)) this.#expect(separator);
    }
    return items;
  }

  #pipe(hasCommas = true): Filter {
    const { length } = this.#known;
    const parts = [this.#alternative()];
    while (hasCommas && this.#next(/,/y)) parts.push(this.#alternative());
    const all: Filter = function* (input, scope) {
      for (const part of parts) yield* part(input, scope);
    };
    const left = parts.length > 1 ? all : (parts[0] as Filter);
    const filter = this.#next(/\|/y) ? pipe(left, this.#pipe(hasCommas)) : left;
    this.#known.length = length;
    return filter;
  }

  #alternative(): Filter {
    const target = this.#logical(/or\b/y, true, () => this.#logical(/and\b/y, false, () => this.#comparison()));
    const operator = this.#next(/(\/\/|[-+*/%|])?=/y);
    const left = operator
      ? assignment(
          operator.slice(0, -1),
          target,
          this.#logical(/or\b/y, true, () => this.#logical(/and\b/y, false, () => this.#comparison())),
        )
      : target;
    return this.#next(/\/\//y) ? alternative(left, this.#alternative()) : left;
  }

  #logical(operator: RegExp, decisive: boolean, operand: () => Filter): Filter {
    const left = operand();
    if (!this.#next(operator)) return left;
    const right = combine([this.#logical(operator, decisive, operand)], ([value = null]) => isTrue(value));
    return withEach(left, (value, input, scope) =>
      isTrue(value) === decisive ? [{ value: decisive }] : right(input, scope),
    );
  }

  #comparison(): Filter {
    const product = (): Filter => this.#binary(/([*%]|\/(?!\/))(?!=)/y, () => this.#binding());
    return this.#binary(/[=!<>]=|[<>]/y, () => this.#binary(/[-+](?!=)/y, product));
  }

  #binary(operators: RegExp, operand: () => Filter): Filter {
    let left = operand();
    while (this.#sees(operators)) {
      const operator = this.#expect(operators);
      left = combine([left, operand()], ([a = null, b = null]) => operate(operator, a, b));
    }
    return left;
  }

  #binding(): Filter {
    if (this.#next(/def\b/y)) return this.#definition();
    if (this.#next(/-/y)) return combine([this.#binding()], ([value = null]) => operate("-", 0, value));
    const source = this.#term();
    if (!this.#next(/as\b/y)) return source;
    const binder = this.#binder();
    this.#expect(/\|/y);
    const body = this.#pipe();
    return withEach(source, (value, input, scope) => body(input, binder(value, scope)));
  }

  #binder(): Binder {
    const variable = (name: string): Binder => {
      this.#known.push(name);
      return (value, scope) => bind(scope, name, value);
    };
    const opening = this.#next(/[[{]/y);
    if (!opening) return variable(this.#expect(VARIABLE));
    let count = 0;
    const parts = this.#separated(/,/y, /[\]}]/y, (): [Json, Binder] => {
      if (opening === "[") return [count++, this.#binder()];
      const key = this.#expect(/\$\w+|\w+\s*:/y);
      return [key.replace(/\W/g, ""), key.startsWith("$") ? variable(key) : this.#binder()];
    });
    return (value, scope) => parts.reduce((inner, [key, binder]) => binder(index(value, key), inner), scope);
  }

  #definition(): Filter {
    const bare = this.#expect(NAME);
    const parameters = this.#next(/\(/y) ? this.#separated(/;/y, /\)/y, () => this.#expect(/\$?\w+/y)) : [];
    const name = `${bare}/${parameters.length}`;
    this.#expect(/:/y);
    const length = this.#known.push(name);
    this.#known.push(...parameters.map((it) => (it.startsWith("$") ? it : `${it}/0`)));
    const body = this.#until(/;/y);
    this.#known.length = length;
    const rest = this.#pipe();
    function* enter(at: number, inner: Scope, ...[input, args, caller]: Parameters<Callable>): Iterable<Item> {
      const [parameter, arg] = [parameters[at], args[at] as Filter];
      if (parameter === undefined) return yield* body(input, inner);
      if (!parameter.startsWith("$"))
        return yield* enter(
          at + 1,
          extend(inner, `${parameter}/0`, (item) => arg(item, caller)),
          input,
          args,
          caller,
        );
      for (const value of valuesOf(arg, input, caller))
        yield* enter(at + 1, bind(inner, parameter, value), input, args, caller);
    }
    return (input, scope) => {
      const inner: Scope = extend(scope, name, (...call) => enter(0, inner, ...call));
      return rest(input, inner);
    };
  }

  #term(): Filter {
    let term = this.#sees(/\.[a-zA-Z_"[]/y) ? identity : this.#primary();
    for (let suffix = this.#suffix(term); suffix; suffix = this.#suffix(term)) term = suffix;
    return term;
  }

  #suffix(term: Filter): Filter | undefined {
    if (this.#next(/\?/y)) return attempt(term);
    const field = this.#next(/\.[a-zA-Z_]\w*/y);
    const key = field
      ? constant(field.slice(1))
      : this.#next(/\.(?=")/y)
        ? this.#string()
        : this.#next(/\.?\[/y)
          ? this.#subscript()
          : undefined;
    if (!key) return undefined;
    // The question mark covers only the last step.
    const guard = this.#next(/\?/y) ? attempt : (step: Filter) => step;
    if (key === iterate) return pipe(term, guard(iterate));
    return withEach(key, (name, input, scope) =>
      pipe(
        term,
        guard((item) => [descend(item, name)]),
      )(input, scope),
    );
  }

  #subscript(): Filter {
    if (this.#next(/\]/y)) return iterate;
    const start = this.#sees(/:/y) ? constant(null) : this.#pipe();
    if (this.#expect(/[:\]]/y) === "]") return start;
    const end = this.#next(/\]/y) ? constant(null) : this.#until(/\]/y);
    return combine([start, end], ([from = null, to = null]) => objectOf({ start: from, end: to }));
  }

  #primary(): Filter {
    const literal = this.#next(/(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(true|false|null)\b/y);
    if (literal) return constant(/^[a-z]/.test(literal) ? JSON.parse(literal) : Number(literal));
    if (this.#next(/\.\./y)) return this.#call("recurse/0");
    if (this.#next(/\./y)) return identity;
    if (this.#sees(/"/y)) return this.#string();
    if (this.#next(/\(/y)) return this.#until(/\)/y);
    if (this.#next(/\[/y)) return this.#next(/\]/y) ? constant([]) : collect(this.#until(/\]/y));
    if (this.#next(/\{/y)) return this.#object();
    const name = this.#expect(/(?!(then|elif|else|end|as|catch|and|or)\b)[$@]?\w+/y);
    if (name.startsWith("$")) return this.#call(name);
    if (name.startsWith("@") && this.#sees(/"/y)) return this.#string(name);
    if (name === "if") return this.#conditional();
    if (name === "try") return attempt(this.#term(), this.#next(/catch\b/y) ? this.#term() : undefined);
    if (name === "reduce" || name === "foreach") return this.#fold(name);
    const args = this.#next(/\(/y) ? this.#separated(/;/y, /\)/y, () => this.#pipe()) : [];
    return this.#call(`${name}/${args.length}`, args);
  }

  #call(name: string, args: Filter[] = []): Filter {
    if (!this.#known.includes(name))
      throw /^\$(?!_)/.test(name)
        ? new Failure(`error: ${name} is not defined`, 3)
        : new Unsupported(`the function ${name}`);
    return (input, scope) => {
      let found = scope;
      while (found.name !== name) found = found.outer as Scope;
      scope.process.meter?.step(4);
      return found.call(input, args, scope);
    };
  }

  #conditional(): Filter {
    const [condition, yes] = [this.#until(/then\b/y), this.#pipe()];
    const keyword = this.#expect(/(elif|else|end)\b/y);
    const no = keyword === "elif" ? this.#conditional() : keyword === "else" ? this.#until(/end\b/y) : identity;
    return withEach(condition, (value, input, scope) => (isTrue(value) ? yes : no)(input, scope));
  }

  #fold(keyword: string): Filter {
    const { length } = this.#known;
    const source = this.#term();
    this.#expect(/as\b/y);
    const binder = this.#binder();
    this.#expect(/\(/y);
    // The first state is made before any variable is bound.
    const bound = this.#known.splice(length);
    const start = this.#until(/;/y);
    this.#known.push(...bound);
    const [step = identity, extract = identity] = this.#separated(/;/y, /\)/y, () => this.#pipe());
    this.#known.length = length;
    const scopes = (input: Item, scope: Scope): Iterable<Scope> =>
      valuesOf(source, input, scope).map((value) => binder(value, scope));
    return fold(scopes, start, step, keyword === "foreach" ? extract : undefined);
  }

  #string(format = "@text"): Filter {
    this.#expect(/"/y);
    const parts: Filter[] = [];
    for (;;) {
      const piece = this.take(/([^"\\]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*/y) as string;
      parts.push(constant(JSON.parse(`"${piece.replace(/[^ -\uffff]/g, (it) => JSON.stringify(it).slice(1, -1))}"`)));
      if (this.#expect(/"|\\\(/y) === '"') break;
      parts.push(pipe(this.#until(/\)/y), this.#call(`${format}/0`)));
    }
    return parts.length > 1 ? combine(parts, (pieces) => bounded(pieces.join(""))) : (parts[0] as Filter);
  }

  #object(): Filter {
    const members = this.#separated(/,/y, /\}/y, () => {
      const variable = this.#next(VARIABLE);
      if (variable && !this.#sees(/:/y)) return [constant(variable.slice(1)), this.#call(variable)];
      const key = variable
        ? this.#call(variable)
        : this.#sees(/["(]/y)
          ? this.#primary()
          : constant(this.#expect(NAME));
      return [key, this.#next(/:/y) ? this.#pipe(false) : withEach(key, (name, input) => [descend(input, name)])];
    });
    return combine(members.flat().reverse(), (reversed) => {
      const object = new Map<string, Json>();
      for (let at = reversed.length - 1; at > 0; at -= 2) {
        const key = reversed[at] ?? null;
        object.set(
          typeof key === "string" ? key : fail(`Cannot use ${describe(key)} as object key`),
          reversed[at - 1] ?? null,
        );
      }
      return object;
    });
  }
}
