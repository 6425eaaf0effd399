/** More than is shown of a line of the log, a phase or an error. */
const NOTE_CHARS = 10_000;

/**
 * Runs in the interpreter before the script, and gives it its globals. It evaluates to a function of the host's two
 * functions, which returns the two that the host calls. `send` answers with an objection, if it has one.
 */
export const PRELUDE = `(function (send, spend, argsJson, seed) {
  "use strict";
  const { parse, stringify } = JSON;
  const { apply } = Reflect;
  const resolvers = [undefined];

  function tell(message, stack = new Error().stack, replacer) {
    const objection = send(stringify(message, replacer), stack);
    if (objection) throw new TypeError(objection);
  }

  // A call that has not settled keeps only its promise here. What it asked for is in storage.
  function call(message) {
    const { promise, resolve, reject } = Promise.withResolvers();
    try {
      tell(message);
      resolvers[resolvers.length] = resolve;
    } catch (error) {
      reject(error);
    }
    return promise;
  }

  // JSON would make an empty object of each of these.
  function whole(_, value) {
    if (value instanceof Error) return { ...value, name: value.name, message: value.message };
    return value instanceof Set ? [...value] : value instanceof Map ? Object.fromEntries(value) : value;
  }

  // A note never fails its script, whether it is too long or has no JSON.
  function show(value) {
    let text;
    try {
      if (typeof value === "object" && !(value instanceof Error)) text = JSON.stringify(value, whole);
    } catch {}
    return (text ?? String(value)).slice(0, ${NOTE_CHARS});
  }
  const log = (...values) => tell({ type: "log", text: show(values.map(show).join(" ")) }, "");

  Object.assign(globalThis, {
    args: parse(argsJson),
    agents: { run: (task, options) => call({ type: "agent", args: { ...options, task } }) },
    tools: new Proxy({}, {
      get: (_, name) => name === "then" ? undefined : (args = {}) => call({ type: "tool", name, args }),
    }),
    sleep: (ms) => call({ type: "sleep", ms }),
    waitFor: (name, options) => call({ type: "event", name, ms: options?.timeoutMs }),
    phase: (title) => tell({ type: "phase", text: show(title) }, ""),
    log,
    console: { log, info: log, warn: log, error: log, debug: log },
  });

  // Mulberry32.
  Math.random = () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let bits = Math.imul(seed ^ (seed >>> 15), seed | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 4294967296;
  };

  // The interpreter counts a built-in function as one step, however long its input. These are charged by size.
  let owed = 0;
  function meter(owner, names, sizeOf) {
    for (const name of names.split(" ")) {
      const builtIn = owner[name];
      owner[name] = function (...given) {
        const result = apply(builtIn, this, given);
        owed += sizeOf(this, result, given) || 0;
        if (owed > 1e6) {
          spend(owed, new Error().stack);
          owed = 0;
        }
        return result;
      };
    }
  }
  const searched = (self, at, [, from]) => (at < 0 ? self.length : at) - (from > 0 ? from : 0);
  const read = (self) => self.length;
  const made = (_, result) => result?.length;
  meter(String.prototype, "indexOf", searched);
  meter(String.prototype, "lastIndexOf includes split replace replaceAll toLowerCase toUpperCase normalize", read);
  meter(String.prototype, "repeat padStart padEnd", made);
  meter(Array.prototype, "indexOf", searched);
  meter(Array.prototype, "lastIndexOf includes fill reverse toReversed sort toSorted", read);
  meter(Array.prototype, "join slice concat flat", made);
  meter(Object, "keys values entries", made);
  meter(JSON, "stringify", made);
  meter(JSON, "parse", (_, __, [text]) => text?.length);

  return {
    start(script) {
      script()
        .then((value) => tell({ type: "return", value }, "", whole))
        .catch((error) => tell({ type: "throw", text: show(error), line: error?.line }, String(error?.stack)));
    },
    settle(number, json) {
      const resolve = resolvers[number];
      resolvers[number] = undefined;
      const { error, text, value = text } = parse(json);
      // A message that is assigned is enumerable, so the error's JSON has it.
      resolve(error ? Promise.reject(Object.assign(new Error(), error)) : value);
    },
  };
})`;
