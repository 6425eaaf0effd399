/// <reference path="./wasm.d.ts" />
import { EvalFlags, Intrinsics, JSException, type JSValueHandle, QuickJS } from "quickjs-wasi";
import wasm from "quickjs-wasi/quickjs.wasm";
import { messageOf } from "../../../refusal.ts";
import { workflowLimits } from "../limits.ts";
import { PRELUDE } from "./prelude.ts";
import { type Message, messageSchema, ScriptError } from "./protocol.ts";

/** Is told each thing that the script says, with its JSON. What it throws ends the script. */
export type Listener = (message: Message, json: string, line: number | undefined) => void;

const FILE = "script";
/** QuickJS calls its interrupt handler once in this many function calls and turns of loops. */
const STEPS_PER_CHECK = 10_000;
const STEPS_PER_JOB = 50;
const STEPS_PER_MESSAGE = 200;
const CHARS_PER_STEP = 4;
/** The host reads a message much faster than the script could. */
const MESSAGE_CHARS_PER_STEP = 100;
const JOBS_AT_ONCE = 1000;
const OUT_OF_MEMORY = /^(InternalError: )?out of memory$/;

/** It adds no line, so that an error's line is the one that its author sees. */
function asFunction(script: string): string {
  return `(async function () {${script}\n})`;
}

function lineIn(stack: string | undefined): number | undefined {
  const line = /[( ]script:(\d+)/.exec(stack ?? "")?.[1];
  return line === undefined ? undefined : Number(line);
}

/** One script in a QuickJS of its own, which has no way out but its listener. Its methods throw `ScriptError`. */
export class Interpreter {
  readonly #now: () => number;
  #vm!: QuickJS;
  #memory!: WebAssembly.Memory;
  #prelude!: JSValueHandle;
  #scriptTimeMs = 0;
  #totalSteps = 0;
  #stretch = { listener: (() => {}) as Listener, steps: 0, sinceMs: 0 };
  /** Why the script has to end. */
  #fault: unknown;
  /** The limit that it has reached, while the line is still to be found. */
  #limit: string | undefined;

  private constructor(now: () => number) {
    this.#now = now;
    this.#stretch.sinceMs = now();
  }

  static async create(now: () => number): Promise<Interpreter> {
    const interpreter = new Interpreter(now);
    interpreter.#vm = await QuickJS.create({
      wasm,
      memoryLimit: workflowLimits.scriptMemoryBytes,
      // With weak references a script could see when garbage is collected.
      intrinsics: Intrinsics.ALL & ~Intrinsics.WEAK_REF,
      timezoneOffset: 0,
      interruptHandler: () => interpreter.#interrupts(),
      wasi: (memory) => {
        interpreter.#memory = memory;
        return { clock_time_get: (_clock: number, _precision: bigint, at: number) => interpreter.#writeTime(at) };
      },
    });
    return interpreter;
  }

  /** Parses a script, and runs none of it. */
  check(script: string): void {
    const lines = script.split("\n").length;
    // A stray brace that closes the function early may fit one of these frames, but never both.
    for (const code of [asFunction(script), `async function whole() {${script}\n}`])
      this.#run(0, this.#stretch.listener, () => this.#vm.evalCode(code, FILE, EvalFlags.COMPILE_ONLY), lines);
  }

  /** Runs the script until it first waits. */
  start(program: { script: string; args?: unknown }, seed: number, atMs: number, listener: Listener): void {
    const vm = this.#vm;
    const send = vm.newFunction("send", (json, stack) => {
      const text = json.toString();
      const objection = this.#hear(text, lineIn(stack.toString()));
      if (objection === undefined) return vm.undefined;
      // A script can catch this and try again, and no limit on calls counts one that was refused.
      this.#spend(text.length);
      return vm.newString(objection);
    });
    const spend = vm.newFunction("spend", (chars, stack) => {
      this.#spend(chars.toNumber() / CHARS_PER_STEP);
      if (this.#limit) this.#abort(new ScriptError(this.#limit, lineIn(stack.toString())));
      return vm.undefined;
    });
    this.#run(atMs, listener, () => {
      const given = [send, spend, vm.newString(JSON.stringify(program.args ?? null)), vm.newNumber(seed)];
      this.#prelude = vm.callFunction(vm.evalCode(PRELUDE, "prelude"), vm.undefined, ...given);
      for (const handle of given) handle.dispose();
      vm.callFunction(this.#prelude.getProp("start"), vm.undefined, vm.evalCode(asFunction(program.script), FILE));
    });
  }

  /** Gives one call its result, and runs the script until it waits again. */
  settle(call: number, json: string, atMs: number, listener: Listener): void {
    const vm = this.#vm;
    this.#run(atMs, listener, () =>
      vm.withScope(() => {
        vm.callFunction(this.#prelude.getProp("settle"), vm.undefined, vm.newNumber(call), vm.newString(json));
      }),
    );
  }

  /** The size of its memory, which never shrinks. */
  get bytes(): number {
    return this.#memory.buffer.byteLength;
  }

  dispose(): void {
    this.#vm.dispose();
  }

  #writeTime(at: number): number {
    new DataView(this.#memory.buffer).setBigUint64(at, BigInt(Math.floor(this.#scriptTimeMs)) * 1_000_000n, true);
    return 0;
  }

  #run(atMs: number, listener: Listener, work: () => void, lastLine = Infinity): void {
    this.#scriptTimeMs = atMs;
    this.#stretch = { listener, steps: 0, sinceMs: this.#now() };
    try {
      work();
      for (let jobs = JOBS_AT_ONCE; jobs === JOBS_AT_ONCE && !this.#limit; ) {
        jobs = this.#vm.executePendingJobs(JOBS_AT_ONCE);
        this.#spend(jobs * STEPS_PER_JOB);
      }
    } catch (error) {
      const line = error instanceof JSException ? lineIn(error.stack) : undefined;
      this.#fault ??= new ScriptError(this.#limit ?? explain(error), line && Math.min(line, lastLine));
    }
    if (this.#limit) this.#fault ??= new ScriptError(this.#limit);
    if (this.#fault) throw this.#fault;
  }

  /** Disposing of the interpreter from inside a call unwinds it, past anything with which the script could catch that. */
  #abort(fault: unknown): never {
    this.#fault ??= fault;
    this.#vm.dispose();
    throw fault;
  }

  /** An interrupt tells the line. But the executor of a promise swallows one, so it is tried only once. */
  #interrupts(): boolean {
    if (this.#limit) this.#abort(new ScriptError(this.#limit));
    this.#spend(STEPS_PER_CHECK);
    return this.#limit !== undefined;
  }

  #spend(steps: number): void {
    const { scriptSteps, scriptTotalSteps, scriptBusyMs } = workflowLimits;
    this.#stretch.steps += Math.max(0, steps);
    this.#totalSteps += Math.max(0, steps);
    if (this.#stretch.steps > scriptSteps)
      this.#limit ??= `The script took more than ${scriptSteps} steps without waiting for anything (scriptSteps).`;
    if (this.#totalSteps > scriptTotalSteps)
      this.#limit ??= `The script took more than ${scriptTotalSteps} steps in all (scriptTotalSteps).`;
    if (this.#now() - this.#stretch.sinceMs > scriptBusyMs)
      this.#limit ??= `The script computed for ${scriptBusyMs / 1000} s without waiting for anything (scriptBusyMs).`;
  }

  /** Gives the text of a `TypeError` for the script, if the message is not a valid one. */
  #hear(json: string, line: number | undefined): string | undefined {
    const most = workflowLimits.workflowValueChars;
    this.#spend(STEPS_PER_MESSAGE + json.length / MESSAGE_CHARS_PER_STEP);
    if (this.#limit) this.#abort(new ScriptError(this.#limit, line));
    if (json.length > most) return `A call or a return value has at most ${most} characters (workflowValueChars).`;
    const { data, error } = messageSchema.safeParse(JSON.parse(json));
    if (!data) return error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; ");
    // No other limit counts notes, and the host searches each for secrets.
    if (data.type === "log" || data.type === "phase") this.#spend(json.length / CHARS_PER_STEP);
    if (data.type === "throw" && OUT_OF_MEMORY.test(data.text)) this.#abort(new ScriptError(explain(data.text), line));
    try {
      this.#stretch.listener(data, json, line);
    } catch (fault) {
      this.#abort(fault instanceof ScriptError ? new ScriptError(fault.message, line) : fault);
    }
    return undefined;
  }
}

function explain(error: unknown): string {
  const message = messageOf(error);
  if (OUT_OF_MEMORY.test(message))
    return `The script needed more than ${workflowLimits.scriptMemoryBytes} bytes of memory (scriptMemoryBytes).`;
  return error instanceof Error ? `${error.name}: ${message}` : message;
}
