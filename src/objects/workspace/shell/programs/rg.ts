import { messageOf } from "../../../../refusal.ts";
import { Failure, Unsupported } from "./errors.ts";
import { Search } from "./grep.ts";
import type { Options } from "./options.ts";
import { globPattern } from "./pattern.ts";
import { baseName, joinPath, type Process } from "./process.ts";

const KNOWN =
  "e/regexp: i/ignore-case S/smart-case F/fixed-strings w/word-regexp x/line-regexp v/invert-match n/line-number N " +
  "c/count l/files-with-matches o/only-matching q/quiet m/max-count: A: B: C/context: g/glob: t/type: H/with-filename " +
  "no-filename files hidden no-ignore no-heading color:";
const TYPES: Record<string, string> = {
  js: "*.{js,jsx,mjs,cjs,vue}",
  ts: "*.{ts,tsx,cts,mts}",
  py: "*.py",
  md: "*.{md,markdown,mdx}",
  json: "*.json",
  yaml: "*.{yaml,yml}",
  go: "*.go",
  rust: "*.rs",
};

function isNamedBy(process: Process, written: string, path: string): boolean {
  const [list, choices] = /\{([^}]*)\}/.exec(written) ?? [];
  if (list) return (choices ?? "").split(",").some((choice) => isNamedBy(process, written.replace(list, choice), path));
  const glob = written.replace(/^\*\*\/(?=[^/]*$)|\/$/g, "");
  if (!glob.includes("/")) return globPattern(glob, process.meter).test(baseName(path));
  const matches = ([first, ...globs]: string[], names: string[]): boolean => {
    if (first === undefined || names[0] === undefined) return first === names[0];
    if (first !== "**") return globPattern(first, process.meter).test(names[0]) && matches(globs, names.slice(1));
    return globs.length === 0 || names.some((_, at) => matches(globs, names.slice(at)));
  };
  return matches(glob.split("/"), path.replace(/^\.\//, "").split("/"));
}

async function* filesBelow(process: Process, options: Options, folder: string): AsyncGenerator<string> {
  const names = await process.list(folder || ".");
  if (!options.has("no-ignore") && names.some((name) => /^\.(git|ignore|rgignore)$/.test(name)))
    throw new Unsupported("following ignore files (pass --no-ignore)");
  const globs = options.all("g");
  for (const name of names) {
    const path = joinPath(folder, name);
    const rule = globs.findLast((glob) => isNamedBy(process, glob.replace(/^!/, ""), path));
    if (rule ? rule.startsWith("!") : name.startsWith(".") && !options.has("hidden")) continue;
    const isOfType =
      !options.has("t") || options.all("t").some((type) => isNamedBy(process, TYPES[type] as string, path));
    if ((await process.stat(path))?.isDirectory) yield* filesBelow(process, options, path);
    else if (rule || (isOfType && globs.every((glob) => glob.startsWith("!")))) yield path;
  }
}

export async function rg(process: Process): Promise<void> {
  const options = process.options(KNOWN);
  for (const type of options.all("t")) if (!Object.hasOwn(TYPES, type)) throw new Unsupported(`the type ${type}`);
  const paths = [...options.operands];
  const sources = options.has("e", "files") ? options.all("e") : paths.splice(0, 1);
  if (sources.length === 0 && !options.has("files")) throw new Failure("a pattern is needed", 2);
  options.given.unshift(["P", ""], ["I", ""]);
  if (options.has("S") && !/\p{Lu}/u.test(sources.join().replace(/\\./g, ""))) options.given.push(["i", ""]);
  const search = new Search(process, options, sources);
  const piped = paths.length === 0 && !options.has("files") ? await process.read("-") : "";
  if (piped !== "") search.search("<stdin>", piped, options.has("H"));
  for (const top of paths.length > 0 || piped !== "" ? paths : [""]) {
    for await (const path of (await process.stat(top || "."))?.isDirectory
      ? filesBelow(process, options, top)
      : [top]) {
      const text = options.has("files")
        ? process.print(`${path}\n`)
        : await process.read(path).catch((error) => process.warn(messageOf(error), 2));
      if (text !== undefined)
        search.search(
          path,
          text,
          !options.has("no-filename") && (options.has("H") || paths.length > 1 || path !== top),
        );
    }
  }
  process.exitCode ||= Number(!search.isFound && process.stdout === "");
}
