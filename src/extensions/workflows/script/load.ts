import type { Interpreter } from "./interpreter.ts";

/** QuickJS is loaded by the first script, so that a service without workflows does not pay for it. */
export async function newInterpreter(now: () => number): Promise<Interpreter> {
  return (await import("./interpreter.ts")).Interpreter.create(now);
}
