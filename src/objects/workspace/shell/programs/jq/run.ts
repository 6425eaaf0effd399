import { Failure } from "../errors.ts";
import { Options } from "../options.ts";
import type { Process } from "../process.ts";
import {
  bind,
  type Callable,
  combine,
  descend,
  extend,
  type Filter,
  pathsOf,
  type Scope,
  valuesOf,
  withEach,
} from "./filters.ts";
import { array, DEFINITIONS, nativeFunctions, objectOf } from "./functions.ts";
import { fail, isTrue, JqError, type Json, parseAll, stringify } from "./json.ts";
import { Parser } from "./parse.ts";

const KNOWN =
  "r/raw-output j/join-output c/compact-output n/null-input s/slurp e/exit-status R/raw-input S/sort-keys M/monochrome-output tab indent: f/from-file:";

/** The functions that give any number of values, or follow paths. */
function generators(inputs: IteratorObject<Json, undefined>): Record<string, Callable> {
  return {
    "empty/0": () => [],
    "input/0": () => {
      const next = inputs.next();
      return [{ value: next.done ? fail("No more inputs") : next.value }];
    },
    "inputs/0": () => Iterator.from({ next: () => inputs.next() }).map((value) => ({ value })),
    "path/1": (input, [filter], scope) => pathsOf(filter as Filter, input, scope).map((value) => ({ value })),
    "getpath/1": (input, [path], scope) =>
      withEach(path as Filter, (keys) => [array(keys).reduce(descend, input)])(input, scope),
    "limit/2": (input, [count, filter], scope) =>
      withEach(count as Filter, (most) =>
        Iterator.from((filter as Filter)(input, scope)).take(Number(most) < 0 ? Infinity : Number(most)),
      )(input, scope),
    *"range/3"(input, args, scope) {
      for (const bounds of valuesOf(
        combine(args, (values) => values),
        input,
        scope,
      )) {
        const [start = 0, end = 0, step = 0] = array(bounds).map((it) =>
          typeof it === "number" ? it : fail("Range bounds must be numeric"),
        );
        for (let value = start; step > 0 ? value < end : step < 0 && value > end; value += step) {
          scope.process.meter?.step(1);
          yield { value };
        }
      }
    },
  };
}

/** Takes `--arg name value` and its like out of the arguments. */
async function takeVariables(process: Process, args: string[]): Promise<Record<string, Json>> {
  const variables: Record<string, Json> = {};
  for (;;) {
    const at = args.findIndex((arg) => /^--(arg|argjson|slurpfile|rawfile)$/.test(arg));
    if (at < 0) return variables;
    const [option = "", name = "", given = ""] = args.splice(at, 3);
    const text = option.endsWith("file") ? await process.read(given, 2) : given;
    try {
      const values = /json|slurp/.test(option) ? [...parseAll(text, process)] : [text];
      variables[name] = option === "--slurpfile" ? values : values.length === 1 ? (values[0] as Json) : fail("");
    } catch (error) {
      throw error instanceof JqError ? new Failure(`invalid JSON text passed to ${option}`, 2) : error;
    }
  }
}

function* readInputs(process: Process, options: Options, texts: string[]): Generator<Json, undefined> {
  const values = options.has("R")
    ? texts.flatMap((text) => process.lines(text))
    : texts.values().flatMap((text) => parseAll(text, process));
  if (options.has("s")) yield options.has("R") ? texts.join("") : [...values];
  else yield* values;
}

export async function jq(process: Process): Promise<void> {
  const args = [...process.args];
  const named = await takeVariables(process, args);
  const options = new Options(args, KNOWN);
  const paths = [...options.operands];
  const source = options.has("f") ? await process.read(options.get("f") as string, 2) : paths.shift() || ".";
  const texts: string[] = [];
  if (!options.has("n") || /\binputs?\b/.test(source))
    for await (const { text } of process.inputs(paths, 2)) texts.push(text);
  const inputs = readInputs(process, options, texts);

  let scope: Scope = { process, name: "", call: () => [] };
  const variables = {
    ...named,
    ENV: objectOf(process.env),
    ARGS: objectOf({ positional: [], named: objectOf(named) }),
  };
  for (const [name, value] of Object.entries(variables)) scope = bind(scope, `$${name}`, value);
  for (const [name, call] of Object.entries(generators(inputs))) scope = extend(scope, name, call);
  for (const [name, native] of Object.entries(nativeFunctions(process)))
    scope = extend(scope, name, (input, filters, caller) =>
      combine(filters, ([a = null, b = null], value) => native(value, a, b))(input, caller),
    );
  const known: string[] = [];
  for (let each: Scope | undefined = scope; each; each = each.outer) known.push(each.name);
  const filter = new Parser(DEFINITIONS + source, known).parse();

  const indent = options.has("c")
    ? ""
    : options.has("tab")
      ? "\t"
      : " ".repeat(Math.min(7, options.count("indent") ?? 2));
  const wasReadWhole = process.exitCode === 0;
  let last: Json | undefined;
  try {
    for (const input of options.has("n") ? [null] : inputs) {
      try {
        if (wasReadWhole) process.exitCode = 0;
        for (last of valuesOf(filter, { value: input }, scope)) {
          const text =
            typeof last === "string" && options.has("r", "j") ? last : stringify(last, indent, options.has("S"));
          process.print(options.has("j") ? text : `${text}\n`);
        }
      } catch (error) {
        if (!(error instanceof JqError)) throw error;
        process.warn(`error: ${error.message}`, 5);
      }
    }
  } catch (error) {
    throw error instanceof JqError ? new Failure(error.message, 2) : error;
  }
  if (options.has("e")) process.exitCode ||= last === undefined ? 4 : Number(!isTrue(last));
}
