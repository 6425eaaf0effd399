import { diffArrays } from "diff";
import { limits } from "../../../../limits/index.ts";
import { compareTexts } from "../bytes.ts";
import { Failure, Unsupported } from "./errors.ts";
import type { Options } from "./options.ts";
import { baseName, joinPath, type Process } from "./process.ts";

type Pair<T> = [T, T];

/** Lines from `start` to `end` of the old file give way to those of the new one. */
interface Change {
  start: Pair<number>;
  end: Pair<number>;
}

function changesOf(process: Process, options: Options, [a, b]: Pair<string[]>): Change[] {
  const keyOf = (line: string): string => {
    const bare = options.has("strip-trailing-cr") ? line.replace("\r\n", "\n") : line;
    const spaced = options.has("w")
      ? bare.replace(/\s+/g, "")
      : options.has("b")
        ? bare.replace(/\s+/g, " ").trimEnd()
        : bare;
    return options.has("i") ? spaced.toLowerCase() : spaced;
  };
  const [keysA, keysB] = [a.map(keyOf), b.map(keyOf)];
  // The search takes the square of the differences, so lines that only one side has stay out of it.
  const shared = (keys: string[], others: Set<string>): number[] =>
    [...keys.keys()].filter((at) => others.has(keys[at] as string));
  const [placesA, placesB] = [shared(keysA, new Set(keysB)), shared(keysB, new Set(keysA))];
  const maxEditLength = process.meter ? Math.sqrt(limits.execBusySteps) : Infinity;
  const runs = diffArrays(
    placesA.map((at) => keysA[at]),
    placesB.map((at) => keysB[at]),
    { maxEditLength },
  );
  if (!runs) throw new Unsupported("comparing files in which so many lines have moved");
  const changes: Change[] = [];
  let start: Pair<number> = [0, 0];
  const keep = (end: Pair<number>): void => {
    if (end[0] > start[0] || end[1] > start[1]) changes.push({ start, end });
    start = [end[0] + 1, end[1] + 1];
  };
  let [x, y] = [0, 0];
  for (const { added, removed, count } of runs) {
    if (added) y += count;
    else if (removed) x += count;
    else for (let n = 0; n < count; n++) keep([placesA[x++] as number, placesB[y++] as number]);
  }
  keep([a.length, b.length]);
  return changes;
}

function marked(mark: string, lines: string[], start: number, end: number): string {
  return lines
    .slice(start, end)
    .map((line) => mark + line + (line.endsWith("\n") ? "" : "\n\\ No newline at end of file\n"))
    .join("");
}

function normal({ start, end }: Change, [a, b]: Pair<string[]>): string {
  const span = (side: 0 | 1): string =>
    end[side] > start[side] + 1 ? `${start[side] + 1},${end[side]}` : `${end[side]}`;
  const [old, added] = [marked("< ", a, start[0], end[0]), marked("> ", b, start[1], end[1])];
  return `${span(0)}${old ? (added ? "c" : "d") : "a"}${span(1)}\n${old}${old && added && "---\n"}${added}`;
}

function unified(changes: Change[], [a, b]: Pair<string[]>, context: number): string {
  const hunks: Change[][] = [];
  for (const change of changes) {
    if (change.start[0] - (hunks.at(-1)?.at(-1)?.end[0] ?? -Infinity) > 2 * context) hunks.push([]);
    hunks.at(-1)?.push(change);
  }
  const texts = hunks.map((hunk) => {
    const [{ start }, { end }] = [hunk[0] as Change, hunk.at(-1) as Change];
    const [before, after] = [Math.min(context, start[0]), Math.min(context, a.length - end[0])];
    const span = (side: 0 | 1): string => {
      const [first, count] = [start[side] - before, end[side] - start[side] + before + after];
      return count === 1 ? `${first + 1}` : `${first + Math.sign(count)},${count}`;
    };
    const body = hunk.map(
      (it, at) =>
        marked(" ", a, hunk[at - 1]?.end[0] ?? start[0] - before, it.start[0]) +
        marked("-", a, it.start[0], it.end[0]) +
        marked("+", b, it.start[1], it.end[1]),
    );
    return `@@ -${span(0)} +${span(1)} @@\n${body.join("")}${marked(" ", a, end[0], end[0] + after)}`;
  });
  return texts.join("");
}

async function compareFiles(process: Process, options: Options, paths: Pair<string>, heading: string): Promise<void> {
  const read = async (path: string): Promise<string> =>
    options.has("N") && path !== "-" && !(await process.stat(path)) ? "" : process.read(path, 2);
  const texts = [await read(paths[0]), await read(paths[1])];
  const isBinary = !options.has("a") && texts.some((text) => text.includes("\0"));
  const lines = texts.map((text): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? []) as Pair<string[]>;
  process.hold(Math.max(lines[0].length, lines[1].length));
  const changes = isBinary ? [] : changesOf(process, options, lines);
  const both = paths.join(" and ");
  if (isBinary ? texts[0] === texts[1] : changes.length === 0)
    return process.print(options.has("s") ? `Files ${both} are identical\n` : "");
  process.exitCode ||= 1;
  if (options.has("q") || isBinary)
    return process.print(`${options.has("q") ? "Files" : "Binary files"} ${both} differ\n`);
  process.print(heading);
  if (!options.has("u", "U", "unified")) return process.print(changes.map((change) => normal(change, lines)).join(""));
  for (const [side, path] of paths.entries()) {
    const time = ((await process.stat(path))?.mtime ?? new Date(0))
      .toISOString()
      .replace("T", " ")
      .replace("Z", "000000 +0000");
    process.print(`${side ? "+++" : "---"} ${options.all("label")[side] ?? `${path}\t${time}`}\n`);
  }
  process.print(unified(changes, lines, options.count("U") ?? Number(options.get("unified") || 3)));
}

async function compare(process: Process, options: Options, paths: Pair<string>, isTop: boolean): Promise<void> {
  const [a, b] = paths;
  const [isFolderA, isFolderB] = [(await process.stat(a))?.isDirectory, (await process.stat(b))?.isDirectory];
  if (!isFolderA && !isFolderB) {
    const flags = process.args.filter((arg) => !options.operands.includes(arg));
    return compareFiles(process, options, paths, isTop ? "" : `${["diff", ...flags, ...paths].join(" ")}\n`);
  }
  if (isTop && isFolderA !== isFolderB)
    return compareFiles(
      process,
      options,
      isFolderA ? [joinPath(a, baseName(b)), b] : [a, joinPath(b, baseName(a))],
      "",
    );
  if (isFolderA === false || isFolderB === false) throw new Unsupported("comparing a folder with a file");
  if (!isTop && !options.has("r")) return process.print(`Common subdirectories: ${a} and ${b}\n`);
  const [namesA, namesB] = [
    new Set(isFolderA ? await process.list(a) : []),
    new Set(isFolderB ? await process.list(b) : []),
  ];
  for (const name of [...new Set([...namesA, ...namesB])].sort(compareTexts)) {
    if (options.has("N") || (namesA.has(name) && namesB.has(name)))
      await compare(process, options, [joinPath(a, name), joinPath(b, name)], false);
    else {
      process.print(`Only in ${namesA.has(name) ? a : b}: ${name}\n`);
      process.exitCode ||= 1;
    }
  }
}

export function diff(process: Process): Promise<void> {
  const options = process.options(
    "u U: unified? q/brief s/report-identical-files r/recursive N/new-file a/text i/ignore-case w/ignore-all-space " +
      "b/ignore-space-change strip-trailing-cr label/L:",
  );
  if (options.operands.length !== 2) throw new Failure("two operands are needed", 2);
  return compare(process, options, options.operands as Pair<string>, true);
}
