import type { Process } from "../process.ts";
import { describe, fail, isTrue, JqError, type Json } from "./json.ts";
import { deletePaths, entriesOf, index, operate, setPath } from "./operations.ts";

/** It has a `path` while the way to it is being traced. */
export interface Item {
  value: Json;
  path?: Json[] | undefined;
}

export type Callable = (input: Item, args: Filter[], caller: Scope) => Iterable<Item>;

/** A chain of variables (`$name`) and functions (`name/arity`). */
export interface Scope {
  process: Process;
  name: string;
  call: Callable;
  outer?: Scope;
}

export type Filter = (input: Item, scope: Scope) => Iterable<Item>;

export const identity: Filter = (input) => [input];
export const constant =
  (value: Json): Filter =>
  () => [{ value }];

export function extend(outer: Scope, name: string, call: Callable): Scope {
  return { process: outer.process, name, call, outer };
}

export function bind(scope: Scope, name: string, value: Json): Scope {
  return extend(scope, name, () => [{ value }]);
}

export function pipe(left: Filter, right: Filter): Filter {
  return function* (input, scope) {
    for (const item of left(input, scope)) yield* right(item, scope);
  };
}

export function valuesOf(filter: Filter, { value }: Item, scope: Scope): IteratorObject<Json, undefined> {
  return Iterator.from(filter({ value }, scope)).map((item) => item.value);
}

/** Runs `next` for each value of `filter`, on the same input. */
export function withEach(filter: Filter, next: (value: Json, input: Item, scope: Scope) => Iterable<Item>): Filter {
  return function* (input, scope) {
    for (const { value } of filter({ value: input.value }, scope)) {
      scope.process.meter?.step(1);
      yield* next(value, input, scope);
    }
  };
}

/** Gives `work` each combination of the filters' values. The last filter changes slowest. */
export function combine(filters: Filter[], work: (values: Json[], input: Json) => Json, chosen: Json[] = []): Filter {
  const last = filters.at(-1);
  if (last)
    return withEach(last, (value, input, scope) =>
      combine(filters.slice(0, -1), work, [value, ...chosen])(input, scope),
    );
  return (input, { process }) => {
    const value = work(chosen, input.value);
    const size = value instanceof Map ? value.size : Array.isArray(value) ? value.length : 0;
    process.hold(size);
    process.meter?.step(size >> 4);
    return [{ value }];
  };
}

export function descend({ value, path }: Item, key: Json): Item {
  return { value: index(value, key), path: path && [...path, key] };
}

export const iterate: Filter = function* ({ value: whole, path }, { process }) {
  for (const [key, value] of entriesOf(whole)) {
    process.meter?.step(1);
    yield { value, path: path && [...path, key] };
  }
};

export function collect(filter: Filter): Filter {
  return (input, scope) => {
    const value: Json[] = [];
    for (const item of valuesOf(filter, input, scope)) scope.process.hold(value.push(item));
    return [{ value }];
  };
}

export function attempt(body: Filter, handler?: Filter): Filter {
  return function* (input, scope) {
    try {
      yield* body(input, scope);
    } catch (error) {
      if (!(error instanceof JqError)) throw error;
      if (handler) yield* handler({ value: error.value }, scope);
    }
  };
}

export function alternative(left: Filter, right: Filter): Filter {
  return (input, scope) => {
    const found = [...left(input, scope)].filter(({ value }) => isTrue(value));
    return found.length > 0 ? found : right(input, scope);
  };
}

export function pathsOf(filter: Filter, { value }: Item, scope: Scope): IteratorObject<Json[]> {
  return Iterator.from(filter({ value, path: [] }, scope)).map(
    (item) => item.path ?? fail(`Invalid path expression with result ${describe(item.value)}`),
  );
}

function update(target: Filter, input: Item, scope: Scope, change: (old: Json) => Json | undefined): Item[] {
  let { value } = input;
  const emptied: Json[][] = [];
  for (const path of pathsOf(target, input, scope)) {
    const changed = change(path.reduce(index, value));
    if (changed === undefined) emptied.push(path);
    else value = setPath(value, path, changed);
    scope.process.meter?.step(Array.isArray(value) ? value.length >> 4 : 1);
  }
  return [{ value: emptied.length > 0 ? deletePaths(value, emptied) : value }];
}

/** `operator` is what stands before the `=`. */
export function assignment(operator: string, target: Filter, source: Filter): Filter {
  if (operator === "|")
    return (input, scope) => update(target, input, scope, (value) => valuesOf(source, { value }, scope).next().value);
  return withEach(source, (given, input, scope) =>
    update(target, input, scope, (old) =>
      operator === "" ? given : operator === "//" ? (isTrue(old) ? old : given) : operate(operator, old, given),
    ),
  );
}

/** Without `extract` it is a `reduce`, and with it a `foreach`. */
export function fold(
  scopes: (input: Item, scope: Scope) => Iterable<Scope>,
  start: Filter,
  step: Filter,
  extract?: Filter,
): Filter {
  return withEach(start, function* (first, input, scope) {
    let value = first;
    for (const inner of scopes(input, scope)) {
      const states = [...valuesOf(step, { value }, inner)];
      value = states.at(-1) ?? null;
      if (extract) for (const state of states) yield* extract({ value: state }, inner);
    }
    if (!extract) yield { value };
  });
}
