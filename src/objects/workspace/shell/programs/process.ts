import { Buffer } from "node:buffer";
import type { ExecResult, FsStat, ResolvedCommandContext } from "just-bash/browser";
import { limits } from "../../../../limits/index.ts";
import { messageOf } from "../../../../refusal.ts";
import { compareTexts, fromPipe } from "../bytes.ts";
import { Failure, Unsupported } from "./errors.ts";
import { Options } from "./options.ts";

export type Program = (process: Process) => void | Promise<void>;

/** Where the shell shares its thread and its memory with sessions, programs report their work to this. */
export interface Meter {
  step(steps: number): void;
}

/** The last argument of a program whose errors go where its output goes. */
export const MERGED = "__merged__";

const REASONS: Record<string, string> = {
  ENOENT: "No such file or directory",
  EISDIR: "Is a directory",
  ENOTDIR: "Not a directory",
  ENOTEMPTY: "Directory not empty",
};

export function reasonOf(error: unknown): string {
  return REASONS[/^\w*/.exec(messageOf(error))?.[0] ?? ""] ?? messageOf(error);
}

export function joinPath(folder: string, name: string): string {
  return folder === "" || folder.endsWith("/") ? folder + name : `${folder}/${name}`;
}

export function baseName(path: string): string {
  return path.split("/").findLast(Boolean) ?? path;
}

/** One run of a program: its arguments, its files and its output. */
export class Process {
  readonly name: string;
  readonly args: string[];
  readonly shell: ResolvedCommandContext;
  readonly meter: Meter | undefined;
  /** Its errors go where its output goes, so it writes both as output, in their order. */
  readonly isMerged: boolean;
  stdout = "";
  stderr = "";
  exitCode = 0;
  #hasReadStdin = false;

  constructor(name: string, args: string[], shell: ResolvedCommandContext, meter: Meter | undefined) {
    this.name = name;
    this.isMerged = args.at(-1) === MERGED;
    this.args = this.isMerged ? args.slice(0, -1) : args;
    this.shell = shell;
    this.meter = meter;
  }

  get env(): Record<string, string> {
    return this.shell.exportedEnv ?? {};
  }

  options(known: string): Options {
    return new Options(this.args, known);
  }

  print(text: string): void {
    this.stdout = bounded(this.stdout + text);
  }

  /** Reports a fault, after which the program goes on. */
  warn(message: string, exitCode = 1): void {
    this.#complain(`${this.name}: ${message}\n`);
    this.exitCode = exitCode;
  }

  #complain(text: string): void {
    if (this.isMerged) this.print(text);
    else this.stderr = bounded(this.stderr + text);
  }

  /** Refuses to keep so many lines or values in memory that sessions share. */
  hold(count: number): void {
    if (this.meter && count > limits.execSteps)
      throw new Unsupported(`holding over ${limits.execSteps} lines or values`);
  }

  resolve(path: string): string {
    return this.shell.fs.resolvePath(this.shell.cwd, path);
  }

  async stat(path: string): Promise<FsStat | undefined> {
    const stat = await this.shell.fs.stat(this.resolve(path)).catch(() => undefined);
    return path === "" || (stat?.isFile && path.endsWith("/")) ? undefined : stat;
  }

  async list(folder: string): Promise<string[]> {
    return (await this.shell.fs.readdir(this.resolve(folder))).sort(compareTexts);
  }

  /** `-` is the standard input. */
  async read(path: string, exitCode = 1): Promise<string> {
    if (path === "-" || path === "/dev/stdin") {
      const piped = this.#hasReadStdin ? "" : (this.shell.stdin as unknown as string);
      this.#hasReadStdin = true;
      return fromPipe(piped);
    }
    try {
      if (path.endsWith("/")) await this.list(path);
      return Buffer.from(await this.shell.fs.readFileBuffer(this.resolve(path))).toString();
    } catch (error) {
      throw new Failure(`${path}: ${reasonOf(error)}`, exitCode);
    }
  }

  /** The files in turn, or the standard input. One that cannot be read is reported and passed over. */
  async *inputs(paths: string[], exitCode = 1): AsyncGenerator<{ path: string; text: string }> {
    for (const path of paths.length > 0 ? paths : ["-"]) {
      const text = await this.read(path).catch((error) => this.warn(messageOf(error), exitCode));
      if (text !== undefined) yield { path, text };
    }
  }

  async write(path: string, text: string, { append = false } = {}): Promise<void> {
    if (path === "/dev/stdout") return this.print(text);
    if (path === "/dev/stderr") this.#complain(text);
    else {
      await this.shell.fs[append ? "appendFile" : "writeFile"](this.resolve(path), text).catch((error) => {
        throw new Failure(`${path}: ${reasonOf(error)}`);
      });
    }
  }

  /** Without their ends. */
  lines(text: string, end = "\n"): string[] {
    const lines = text.split(end, this.meter ? limits.execSteps + 2 : undefined);
    if (lines.at(-1) === "") lines.pop();
    this.hold(lines.length);
    this.meter?.step(lines.length);
    return lines;
  }

  /** Runs another program, whose output becomes this one's. Gives its exit code. */
  async run(words: string[], stdin = ""): Promise<number> {
    const script = words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
    const exports = `export ${Object.keys(this.env)
      .filter((name) => /^[a-zA-Z_]\w*$/.test(name))
      .join(" ")} PATH`;
    const options = { cwd: this.shell.cwd, env: this.env, stdin, rawScript: true };
    const merged = `${script.replace(/^'(\w+)'/, "$1")} 2>&1`;
    return this.pass(
      (await this.shell.exec?.(`${exports}; ${this.isMerged ? merged : script}`, options)) as ExecResult,
    );
  }

  /** Runs the library's program of this name. */
  async runOriginal(args = this.args): Promise<void> {
    this.exitCode = this.pass((await this.shell.origCommand?.(args)) as ExecResult) || this.exitCode;
  }

  pass({ stdout, stderr, exitCode, stdoutKind, stdoutEncoding }: ExecResult): number {
    this.print(stdoutKind === "bytes" || stdoutEncoding ? fromPipe(stdout) : stdout);
    this.#complain(stderr);
    return exitCode;
  }
}

/** Refuses a text that is longer than a pipe or a variable may hold. */
export function bounded(text: string): string {
  if (text.length > limits.execOutputBytes)
    throw new Unsupported(`text over the limit of ${limits.execOutputBytes} bytes`);
  return text;
}
