import { limits } from "../../../limits/index.ts";
import { Refusal } from "../../../refusal.ts";

export interface Hunk {
  /** Lines that come before the change, in order, from the `@@` headers. */
  anchors: string[];
  lines: { mark: " " | "-" | "+"; text: string }[];
  atEnd: boolean;
}

export type Operation =
  | { kind: "add"; path: string; text: string }
  | { kind: "delete"; path: string }
  | { kind: "update"; path: string; moveTo?: string; hunks: Hunk[] };

const BEGIN = "*** Begin Patch";
const END = "*** End Patch";
const END_OF_FILE = "*** End of File";
const HEADER = /^\*\*\* (Add|Delete|Update) File: (.+)$/s;
const MOVE = "*** Move to: ";

interface Line {
  text: string;
  number: number;
}

/** Reads the format of `apply_patch`. */
export function parsePatch(patch: string): Operation[] {
  const sections: { header: Line; body: Line[] }[] = [];
  for (const line of linesInside(patch)) {
    const section = sections.at(-1);
    if (HEADER.test(line.text)) sections.push({ header: line, body: [] });
    else if (section) section.body.push(line);
    else if (line.text.trim())
      throw invalid(line, 'expected "*** Add File:", "*** Update File:" or "*** Delete File:"');
  }
  if (sections.length === 0) throw badPatch("The patch names no file.");
  const operations = sections.map(({ header, body }) => parseOperation(header, withoutTrailingBlanks(body)));
  const hunks = operations.reduce((sum, it) => sum + ("hunks" in it ? it.hunks.length || 1 : 1), 0);
  if (hunks > limits.editsPerCall) throw badPatch(`A patch may have at most ${limits.editsPerCall} hunks.`);
  return operations;
}

function linesInside(patch: string): Line[] {
  const lines = patch
    .trim()
    .split(/\r?\n/)
    .map((text, index) => ({ text, number: index + 1 }));
  if (lines[0]?.text.trim() !== BEGIN) throw badPatch(`The patch must start with the line "${BEGIN}".`);
  if (lines.at(-1)?.text.trim() !== END) throw badPatch(`The patch must end with the line "${END}".`);
  return lines.slice(1, -1);
}

function withoutTrailingBlanks(lines: Line[]): Line[] {
  return lines.slice(0, lines.findLastIndex((line) => line.text !== "") + 1);
}

function parseOperation(header: Line, body: Line[]): Operation {
  const [, verb, name = ""] = HEADER.exec(header.text) ?? [];
  const path = name.trim();
  const [first] = body;
  if (verb === "Add") return { kind: "add", path, text: body.map(addedLine).join("") };
  if (verb === "Delete") {
    if (first) throw invalid(first, "a deleted file takes no lines");
    return { kind: "delete", path };
  }
  if (first?.text.startsWith(MOVE))
    return { kind: "update", path, moveTo: first.text.slice(MOVE.length).trim(), hunks: parseHunks(body.slice(1)) };
  if (!first) throw invalid(header, "an update needs at least one hunk");
  return { kind: "update", path, hunks: parseHunks(body) };
}

function addedLine(line: Line): string {
  if (line.text !== "" && !line.text.startsWith("+")) throw invalid(line, 'each line of a new file starts with "+"');
  return `${line.text.slice(1)}\n`;
}

function parseHunks(body: Line[]): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of body) {
    const isHeader = line.text.startsWith("@@");
    let hunk = hunks.at(-1);
    if (hunk?.atEnd && line.text === "") continue;
    if (!hunk || hunk.atEnd || (isHeader && hunk.lines.length > 0)) {
      hunk = { anchors: [], lines: [], atEnd: false };
      hunks.push(hunk);
    }
    // Models drop the space of an empty line of context.
    const mark = line.text[0] ?? " ";
    if (isHeader) hunk.anchors.push(...anchorOf(line.text));
    else if (line.text.trimEnd() === END_OF_FILE) hunk.atEnd = true;
    else if (mark === " " || mark === "-" || mark === "+") hunk.lines.push({ mark, text: line.text.slice(1) });
    else throw invalid(line, 'each line of a hunk starts with " ", "-" or "+"');
    if (hunk.lines.length === 0 && (hunk.atEnd || line === body.at(-1))) throw invalid(line, "the hunk is empty");
  }
  return hunks;
}

/** A unified diff's line numbers mean nothing here, and models write them out of habit. */
function anchorOf(header: string): string[] {
  const anchor = /^@@ -\d+(,\d+)? \+\d+(,\d+)? @@/.test(header) ? "" : header.slice(2).trim();
  return anchor ? [anchor] : [];
}

function invalid(line: Line, problem: string): Refusal {
  return badPatch(`Line ${line.number} of the patch, ${JSON.stringify(line.text.slice(0, 80))}: ${problem}.`);
}

function badPatch(message: string): Refusal {
  return new Refusal(400, "bad_patch", `${message} Nothing was changed.`);
}
