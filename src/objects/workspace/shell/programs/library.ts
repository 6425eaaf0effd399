import { TOO_LARGE } from "../arithmetic.ts";
import { hasRawBytes } from "../bytes.ts";
import { Failure, Unsupported } from "./errors.ts";
import { Options } from "./options.ts";
import { Pattern } from "./pattern.ts";
import type { Process, Program } from "./process.ts";

/** The library's own programs, each with the options in which it agrees with the real one. */
const OPTIONS = {
  basename: "s: a",
  chmod: "R x w r",
  comm: "1 2 3",
  dirname: "",
  du: "s h a c d/max-depth:",
  expand: "t:",
  fold: "w: s",
  join: "t: a: v: 1: 2:",
  mktemp: "d p:",
  readlink: "f",
  rev: "",
  rmdir: "p",
  strings: "n:",
  unexpand: "",
};

function checked(known: string): Program {
  return (process) => {
    process.options(known);
    return process.runOriginal();
  };
}

function mkdir(process: Process): Promise<void> {
  const options = process.options("p/parents v");
  if (options.has("p") && options.has("v")) throw new Unsupported("-v with -p");
  return process.runOriginal();
}

function rm(process: Process): Promise<void> {
  const options = process.options("r/R/recursive f/force v");
  const { operands } = options;
  if (options.has("r") && options.has("v")) throw new Unsupported("-v with -r");
  const dots = operands.filter((path) => /(^|\/)\.\.?\/*$/.test(path));
  for (const path of dots) process.warn(`refusing to remove '.' or '..' directory: skipping '${path}'`);
  const args = process.args.filter((arg) => !dots.includes(arg));
  return dots.length > 0 && dots.length === operands.length ? Promise.resolve() : process.runOriginal(args);
}

/** It knows a few kinds of file, and would call the rest text. */
async function file(process: Process): Promise<void> {
  const options = process.options("b/brief");
  const width = Math.max(...options.operands.map(({ length }) => length));
  for (const path of options.operands) {
    const text = (await process.stat(path))?.isDirectory ? undefined : await process.read(path);
    if (text && (hasRawBytes(text) || text.includes("\0")))
      throw new Unsupported("naming the kind of a file that is not UTF-8");
    // The real one looks for formats and languages.
    if (text && (!/(^|\/)[^.]+$|\.(txt|md|log)$/.test(path) || /^\s*(#!|[[{<])|^.{301}/.test(text)))
      throw new Unsupported("naming the kind of a file that is not plain text");
    const encoding = /[\x80-\uffff]/.test(text ?? "")
      ? `Unicode text, UTF-8 ${text?.startsWith("\ufeff") ? "(with BOM) " : ""}text`
      : "ASCII text";
    const kind =
      text === undefined
        ? "directory"
        : text === ""
          ? "empty"
          : `${encoding}${text.includes("\r\n") ? ", with CRLF line terminators" : ""}`;
    process.print(`${options.has("b") ? "" : `${path}:`.padEnd(width + 2)}${kind}\n`);
  }
}

async function expr(process: Process): Promise<void> {
  const [text = "", operator, source = "", ...more] = process.args;
  if (process.args.includes("match") || (process.args.includes(":") && (operator !== ":" || more.length > 0)))
    throw new Unsupported("a match inside an expression");
  if (operator !== ":") {
    await process.runOriginal();
    const numbers = [...process.args, process.stdout].map(Number).filter(Number.isFinite);
    if (numbers.some((it) => Math.abs(it) > Number.MAX_SAFE_INTEGER)) throw new Unsupported(TOO_LARGE);
    return;
  }
  const match = new Pattern(`^${source.replace(/^\^/, "")}`, { dialect: "basic" }, process.meter).find(text, 0);
  const value = source.includes("\\(") ? (match?.groups[1] ?? "") : String(match?.end ?? 0);
  process.print(`${value}\n`);
  process.exitCode = Number(value === "" || value === "0");
}

const SECONDS = { sec: 1, second: 1, min: 60, minute: 60, hour: 3600, day: 86_400, week: 604_800 };
/** No date is longer, and the time that `RELATIVE` takes grows steeply with the text. */
const DATE_CHARS = 200;
const RELATIVE = /\s*([-+]?\s*\d+|next|last)\s*(second|sec|minute|min|hour|day|week|month|year)s?( ago)?$/;

function timeOf(process: Process, written: string): Date {
  if (written.length > DATE_CHARS) throw new Unsupported(`a date of over ${DATE_CHARS} characters`);
  const text = written.trim().replace("yesterday", "1 day ago").replace("tomorrow", "1 day");
  if (/^@-?\d+$/.test(text)) return new Date(Number(text.slice(1)) * 1000);
  const [shift, amount = "", unit = "", ago] = RELATIVE.exec(text) ?? [];
  // After a time of day, GNU takes a signed number for a time zone.
  if (shift && !(/:\d\d$/.test(text.replace(shift, "")) && /^[-+]/.test(amount))) {
    const time = timeOf(process, text.replace(shift, ""));
    const count = ({ next: 1, last: -1 }[amount] ?? Number(amount.replace(/\s/g, ""))) * (ago ? -1 : 1);
    if (unit === "month" || unit === "year") time.setUTCMonth(time.getUTCMonth() + count * (unit === "year" ? 12 : 1));
    else time.setTime(time.getTime() + count * SECONDS[unit as keyof typeof SECONDS] * 1000);
    return time;
  }
  if (/^(now|today|)$/.test(text)) return new Date();
  const [, day, clock = "00:00", zone] =
    /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::[\d.]+)?))? ?(Z|UTC|[-+]\d\d:?\d\d)?$/.exec(text) ?? [];
  if (!day || (!zone && !/^(UTC|)$/.test(process.env.TZ ?? ""))) throw new Unsupported(`the date '${written}'`);
  const time = new Date(`${day}T${clock}${(zone ?? "Z").replace("UTC", "Z")}`);
  if (Number.isNaN(time.getTime()) || !new Date(day).toISOString().startsWith(day))
    throw new Failure(`invalid date '${written}'`);
  return time;
}

async function date(process: Process): Promise<void> {
  const options = process.options("u/utc d/date: I/iso-8601? R");
  const time = timeOf(process, options.get("d") ?? "now");
  const iso = { "": "%F", date: "%F", minutes: "%FT%H:%M%:z", seconds: "%FT%T%:z" }[options.get("I") ?? "none"];
  const [given] = options.operands;
  if ((given && !given.startsWith("+")) || (options.has("I") && !iso)) throw new Unsupported("this form");
  const template = given?.slice(1) ?? iso ?? (options.has("R") ? "%a, %d %b %Y %T %z" : "%a %b %e %T %Z %Y");
  const directives = [...template.matchAll(/%([-:]|\d*)(.?)/g)];
  const odd = directives.find(([all]) => !/^%(-?[deHIjmMSV]|:?z|\d*N|[aAbBDFpsTuyYZ%])$/.test(all));
  if (/%s%9?N/.test(template)) throw new Unsupported("%s%N, which is too large for arithmetic (use %s%3N),");
  if (odd) throw new Unsupported(`the directive ${odd[0]}`);
  const plain = `+${directives.map(([, , letter]) => `%${letter}`).join("|")}`;
  await process.runOriginal([
    ...(options.has("u") ? ["-u"] : []),
    "-d",
    `@${Math.floor(time.getTime() / 1000)}`,
    plain,
  ]);
  const values = process.stdout.replace(/\n$/, "").split("|");
  process.stdout = `${template}\n`.replace(/%([-:]|\d*)(.)/g, (_, flag, letter) => {
    const value = values.shift() ?? "";
    if (letter === "N") return `${time.toISOString().slice(-4, -1)}000000`.slice(0, Number(flag || 9));
    return flag === "-" ? String(Number(value)) : flag === ":" ? value.replace(/\d\d$/, ":$&") : value;
  });
}

async function touch(process: Process): Promise<void> {
  const options = process.options("c d/date:");
  const time = timeOf(process, options.get("d") ?? "now");
  if (options.operands.length === 0) throw new Failure("missing file operand");
  for (const path of options.operands) {
    if (!(await process.stat(path))) {
      if (options.has("c")) continue;
      await process.write(path, "", { append: true });
    }
    await process.shell.fs.utimes(process.resolve(path), time, time);
  }
}

/** The library would list the variables that are not exported too. */
async function env(process: Process): Promise<void> {
  if (process.args[0] === "-i") throw new Unsupported("the option -i");
  if (process.args.length > 0) return process.runOriginal();
  for (const [name, value] of Object.entries(process.env)) process.print(`${name}=${value}\n`);
}

function bash(process: Process): Promise<void> {
  const options = new Options(process.args, "c l", { stopsAtOperand: true });
  return process.runOriginal([...(options.has("c") ? ["-c"] : []), ...options.operands]);
}

export const LIBRARY_PROGRAMS: Record<string, Program> = {
  ...Object.fromEntries(Object.entries(OPTIONS).map(([name, known]) => [name, checked(known)])),
  mkdir,
  rm,
  file,
  expr,
  date,
  touch,
  env,
  printenv: env,
  bash,
  sh: bash,
};

/** Those that are used as they are. */
export const UNCHANGED = [
  "alias",
  "unalias",
  "true",
  "false",
  "pwd",
  "sleep",
  "time",
  "timeout",
  "which",
  "yes",
  "hostname",
  "whoami",
  "help",
  "clear",
] as const;
