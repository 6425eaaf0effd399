import type { FsStat } from "just-bash/browser";
import { compareTexts } from "../bytes.ts";
import { Failure, Unsupported } from "./errors.ts";
import { unescapeText } from "./format.ts";
import type { Options } from "./options.ts";
import { baseName, joinPath, type Process, reasonOf } from "./process.ts";

const HALF_A_YEAR_MS = 15_778_476_000;

function permissions({ isDirectory, mode }: FsStat): string {
  return (isDirectory ? "d" : "-") + [..."rwxrwxrwx"].map((letter, at) => (mode & (256 >> at) ? letter : "-")).join("");
}

function humanSize(bytes: number): string {
  const power = Math.floor(Math.log2(Math.max(1, bytes)) / 10);
  const size = bytes / 1024 ** power;
  return power === 0
    ? String(bytes)
    : `${size < 10 ? (Math.ceil(size * 10) / 10).toFixed(1) : Math.ceil(size)}${" KMG"[power]}`;
}

function listing(entries: [string, FsStat][], options: Options): string {
  const rank = ([, stat]: [string, FsStat]): number =>
    options.has("S") ? stat.size : options.has("t") ? stat.mtime.getTime() : 0;
  entries.sort((a, b) => (options.has("r") ? -1 : 1) * (rank(b) - rank(a) || compareTexts(a[0], b[0])));
  const sizes = entries.map(([, { size }]) => (options.has("h") ? humanSize(size) : String(size)));
  const width = sizes.reduce((widest, size) => Math.max(widest, size.length), 0);
  const lines = entries.map(([name, stat], at) => {
    const mark = stat.isDirectory
      ? options.has("F", "p")
        ? "/"
        : ""
      : options.has("F") && stat.mode & 0o111
        ? "*"
        : "";
    const [, , month, year, time = ""] = stat.mtime.toUTCString().split(" ");
    const when = `${month} ${String(stat.mtime.getUTCDate()).padStart(2)} ${Date.now() - stat.mtime.getTime() > HALF_A_YEAR_MS ? ` ${year}` : time.slice(0, 5)}`;
    return `${options.has("l") ? `${permissions(stat)} 1 user user ${sizes[at]?.padStart(width)} ${when} ` : ""}${name}${mark}\n`;
  });
  return lines.join("");
}

export async function ls(process: Process): Promise<void> {
  const options = process.options(
    "1 a/all A/almost-all l h/human-readable d/directory R/recursive r/reverse S t F p color?",
  );
  const paths = options.operands.length > 0 ? options.operands : ["."];
  const [files, folders]: [[string, FsStat][], [string, FsStat][]] = [[], []];
  for (const path of paths) {
    const stat = await process.stat(path);
    if (!stat) process.warn(`cannot access '${path}': No such file or directory`, 2);
    else (stat.isDirectory && !options.has("d") ? folders : files).push([path, stat]);
  }
  process.print(listing(files, options));
  let gap = files.length > 0 ? "\n" : "";
  const show = async (folder: string): Promise<void> => {
    const names = [...(options.has("a") ? [".", ".."] : []), ...(await process.list(folder))].filter(
      (name) => options.has("a", "A") || !name.startsWith("."),
    );
    const stats = await Promise.all(names.map((name) => process.stat(joinPath(folder, name))));
    const entries = names.flatMap((name, at): [string, FsStat][] => (stats[at] ? [[name, stats[at]]] : []));
    if (paths.length > 1 || options.has("R")) process.print(`${gap}${folder}:\n`);
    gap = "\n";
    const blocks = entries.reduce((sum, [, { size }]) => sum + 4 * Math.ceil(size / 4096), 0);
    if (options.has("l")) process.print(`total ${options.has("h") ? humanSize(blocks * 1024) : blocks}\n`);
    process.print(listing(entries, options));
    for (const [name, stat] of options.has("R") ? entries : [])
      if (stat.isDirectory && !/^\.\.?$/.test(name)) await show(joinPath(folder, name));
  };
  listing(folders, options);
  for (const [folder] of folders) await show(folder);
}

export async function stat(process: Process): Promise<void> {
  const options = process.options("c/format: printf:");
  const template = options.has("c")
    ? `${options.get("c")}\n`
    : unescapeText(options.get("printf") ?? "  File: %n\n  Size: %s\t%F\nAccess: (0%a/%A)\nModify: %y\n");
  for (const path of options.operands) {
    const found = await process.stat(path);
    if (!found) {
      process.warn(`cannot statx '${path}': No such file or directory`);
      continue;
    }
    const values: Record<string, string | number> = {
      "%": "%",
      n: path,
      s: found.size,
      a: (found.mode & 0o777).toString(8),
      A: permissions(found),
      F: found.isDirectory ? "directory" : found.size > 0 ? "regular file" : "regular empty file",
      Y: Math.floor(found.mtime.getTime() / 1000),
      y: found.mtime.toISOString().replace("T", " ").replace("Z", "000000 +0000"),
    };
    process.print(fillIn(template, values));
  }
}

export function fillIn(template: string, values: Record<string, string | number>): string {
  return template.replace(/%(T@|.)/gs, (all, name) => {
    if (!(name in values)) throw new Unsupported(`the directive ${all}`);
    return String(values[name]);
  });
}

export async function realpath(process: Process): Promise<void> {
  const options = process.options("e m");
  for (const path of options.operands) {
    if (options.has("m") || (await process.stat(options.has("e") ? path : `${path}/..`)))
      process.print(`${process.resolve(path)}\n`);
    else process.warn(`${path}: No such file or directory`);
  }
}

async function copy(process: Process, options: Options, from: string, to: string): Promise<void> {
  const { fs } = process.shell;
  const [source, old] = [(await process.stat(from)) as FsStat, await process.stat(to)];
  if (old && !old.isDirectory && options.has("n")) return;
  if (options.has("v") && !(source.isDirectory && old)) process.print(`'${from}' -> '${to}'\n`);
  if (source.isDirectory) {
    await fs.mkdir(process.resolve(to), { recursive: true });
    for (const name of await process.list(from)) await copy(process, options, joinPath(from, name), joinPath(to, name));
    return;
  }
  await fs.cp(process.resolve(from), process.resolve(to));
  await fs.chmod(process.resolve(to), (old && !options.has("p", "a") ? old : source).mode);
  if (options.has("p", "a")) await fs.utimes(process.resolve(to), source.mtime, source.mtime);
}

/** `cp` and `mv`. */
export async function transfer(process: Process): Promise<void> {
  const isMove = process.name === "mv";
  const options = process.options(
    `f/force n/no-clobber v/verbose t/target-directory: T${isMove ? "" : " r/R/recursive a/archive p"}`,
  );
  const sources = [...options.operands];
  const target = options.get("t") ?? sources.pop();
  if (target === undefined || sources.length === 0) throw new Failure("missing file operand");
  const isInto = !options.has("T") && (await process.stat(target))?.isDirectory;
  if (!isInto && (sources.length > 1 || options.has("t"))) throw new Failure(`target '${target}' is not a directory`);
  for (const from of sources) {
    const to = isInto ? joinPath(target, baseName(from)) : target;
    const source = await process.stat(from);
    const verb = `cannot ${isMove ? "move" : "copy"} '${from}' to '${to}'`;
    if (!source) process.warn(`cannot stat '${from}': No such file or directory`);
    else if (source.isDirectory && !isMove && !options.has("r", "a"))
      process.warn(`-r not specified; omitting directory '${from}'`);
    else if (`${process.resolve(to)}/`.startsWith(`${process.resolve(from)}/`))
      process.warn(`${verb}, which is itself or inside it`);
    else if (!(await process.stat(`${to}/..`))?.isDirectory || (to.endsWith("/") && !source.isDirectory))
      process.warn(`${verb}: No such file or directory`);
    else {
      try {
        if (!isMove) await copy(process, options, from, to);
        else if (!options.has("n") || !(await process.stat(to))) {
          await process.shell.fs.mv(process.resolve(from), process.resolve(to));
          if (options.has("v")) process.print(`renamed '${from}' -> '${to}'\n`);
        }
      } catch (error) {
        process.warn(`${verb}: ${reasonOf(error)}`);
      }
    }
  }
}
