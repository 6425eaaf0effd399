import { fromPipe } from "./bytes.ts";
import { Failure, Unsupported } from "./programs/errors.ts";
import type { Program } from "./programs/process.ts";

/** The commands that a rewritten script calls. */
export const HELPERS: Record<string, Program> = {
  __refuse({ args }) {
    throw new Unsupported(args[0]);
  },

  /** Takes the exit code of a `test` that compares numbers. */
  __tested(process) {
    process.exitCode = Number(process.args[0]);
    if (process.exitCode > 1) process.warn("test: integer expression expected", process.exitCode);
  },

  /** Takes an exit code to give, and the names of the variables that `read` has left as bytes. */
  async __decode(process) {
    const [exitCode, ...names] = process.args;
    for (const name of names) {
      const value = process.shell.env.get(name) ?? "";
      if (fromPipe(value) !== value) await process.shell.assignShellVariable?.(name, fromPipe(value));
    }
    process.exitCode = Number(exitCode);
  },

  /** The same for an array, whose items follow its name. */
  async __decode_array(process) {
    const [exitCode, name = "", ...items] = process.args;
    for (const [at, item] of items.entries())
      if (fromPipe(item) !== item) await process.shell.assignShellVariable?.(name, fromPipe(item), String(at));
    process.exitCode = Number(exitCode);
  },

  /** Runs a script by its path. The library would do so without rewriting it, and whatever its language. */
  async __script(process) {
    const [path = ""] = process.args;
    const stat = await process.stat(path);
    if (!stat) throw new Failure(`${path}: No such file or directory`, 127);
    if (stat.isDirectory || !(stat.mode & 0o111)) throw new Failure(`${path}: Permission denied`, 126);
    const [first = ""] = (await process.read(path)).split("\n", 1);
    if (first.startsWith("#!") && !/[/ ](ba)?sh\s*$/.test(first))
      throw new Unsupported(`a script that starts with ${first}`);
    process.exitCode = await process.run(["bash", ...process.args], await process.read("-"));
  },
};
