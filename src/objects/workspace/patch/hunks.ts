import { Refusal } from "../../../refusal.ts";
import type { Hunk } from "./parse.ts";

/** From strict to lenient, since a model seldom copies white space exactly. */
const READINGS: ((line: string) => string)[] = [(line) => line, (line) => line.trimEnd(), (line) => line.trim()];

/** A file's lines as one text for each reading, so that a search is one `indexOf`, however the lines repeat. */
class Finder {
  readonly #lines: string[];
  readonly #indexes: { text: string; starts: number[] }[] = [];

  constructor(lines: string[]) {
    this.#lines = lines;
  }

  /** The first line from `from` on where `wanted` stands, or -1. */
  find(wanted: string[], from: number, atEnd = false): number {
    const first = atEnd ? Math.max(from, this.#lines.length - wanted.length) : from;
    for (const [level, read] of READINGS.entries()) {
      this.#indexes[level] ??= indexLines(this.#lines.map(read));
      const { text, starts } = this.#indexes[level];
      const offset = text.indexOf(`\n${wanted.map(read).join("\n")}\n`, starts[first] ?? text.length);
      if (offset >= 0) return starts.indexOf(offset, first);
    }
    return -1;
  }
}

function indexLines(lines: string[]): { text: string; starts: number[] } {
  let end = 0;
  const starts = lines.map((line) => {
    end += line.length + 1;
    return end - line.length - 1;
  });
  return { text: `\n${lines.join("\n")}\n`, starts };
}

/** Applies the hunks in order. Lines of context stay as the file has them, and so does a missing last line break. */
export function applyHunks(path: string, text: string, hunks: Hunk[]): string {
  const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
  const finder = new Finder(lines);
  const pieces: string[][] = [];
  let position = 0;
  for (const hunk of hunks) {
    const start = locate(finder, hunk, position, lines.length);
    if (start < 0) throw notFound(path, hunk);
    pieces.push(lines.slice(position, start));
    position = start;
    for (const { mark, text: added } of hunk.lines) {
      if (mark !== "-") pieces.push([mark === "+" ? added : (lines[position] as string)]);
      if (mark !== "+") position++;
    }
  }
  const result = [...pieces, lines.slice(position)].flat();
  return result.join("\n") + (result.length > 0 && (text === "" || text.endsWith("\n")) ? "\n" : "");
}

function locate(finder: Finder, hunk: Hunk, position: number, lineCount: number): number {
  let from = position;
  for (const anchor of hunk.anchors) {
    from = finder.find([anchor], from) + 1;
    if (from === 0) return -1;
  }
  const isAnchored = hunk.anchors.length > 0;
  const wanted = oldLines(hunk);
  if (wanted.length === 0) return isAnchored && !hunk.atEnd ? from : lineCount;
  const start = finder.find(wanted, from, hunk.atEnd);
  // The anchor is often repeated as the hunk's first line.
  return start < 0 && isAnchored ? finder.find(wanted, from - 1, hunk.atEnd) : start;
}

function oldLines(hunk: Hunk): string[] {
  return hunk.lines.filter((line) => line.mark !== "+").map((line) => line.text);
}

function notFound(path: string, hunk: Hunk): Refusal {
  const wanted = [...hunk.anchors.map((anchor) => `@@ ${anchor}`), ...oldLines(hunk)].slice(0, 20).join("\n");
  const message = `Nothing was changed, because these lines are not in ${path}, or not in the patch's order:\n${wanted}`;
  return new Refusal(409, "no_match", message);
}
