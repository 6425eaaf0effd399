import { isPersonal } from "../../../objects/workspace/paths.ts";
import { wholeCharacters } from "../../../text/cut.ts";

/** About 150 tokens of English. */
const PASSAGE_CHARS = 600;
/** A shorter item, as in a shopping list, shares its passage with the next. */
const SHORTEST_PASSAGE_CHARS = 30;
const HEADING_CHARS = 120;
const HEADING = /^#{1,6} /;
const LIST_ITEM = /^(?:[-*+]|\d+[.)]) /;

export interface Passage {
  startLine: number;
  endLine: number;
  text: string;
}

/** Hidden folders hold OpenClaw's own records, such as `memory/.dreams/`. */
export function isNote(path: string): boolean {
  return isPersonal(path) && /\.md$/i.test(path) && !path.includes("/.");
}

export function linesOf(text: string): string[] {
  return text.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** Parts a long line at its spaces, if it has any. */
function* piecesOf(line: string): Generator<string> {
  let rest = line;
  while (rest.length > PASSAGE_CHARS) {
    const space = rest.lastIndexOf(" ", PASSAGE_CHARS);
    const end = space > PASSAGE_CHARS / 2 ? space : wholeCharacters(rest, PASSAGE_CHARS);
    yield rest.slice(0, end);
    rest = rest.slice(end);
  }
  yield rest;
}

/**
 * Each paragraph and list item is a passage, under the heading before it. A day's note lists things that have nothing
 * to do with each other, and one embedding of them all would be close to none.
 */
export function passagesOf(note: string): Passage[] {
  const passages: Passage[] = [];
  let heading = "";
  /** The passage that a further line may join, and the length of what is under its heading. */
  let open: { passage: Passage; chars: number } | undefined;
  for (const [index, line] of linesOf(note).entries()) {
    if (!line.trim()) continue;
    const number = index + 1;
    if (HEADING.test(line) && line.length <= HEADING_CHARS) {
      heading = line;
      open = { passage: { startLine: number, endLine: number, text: line }, chars: 0 };
      passages.push(open.passage);
      continue;
    }
    for (const text of piecesOf(line)) {
      // A provider refuses an empty text, and with it the other passages of the request.
      if (!text.trim()) continue;
      const goesOn = open && open.passage.endLine >= index && !LIST_ITEM.test(text);
      if (!open || (open.chars >= SHORTEST_PASSAGE_CHARS && !(goesOn && open.chars + text.length < PASSAGE_CHARS))) {
        open = { passage: { startLine: number, endLine: number, text: heading }, chars: 0 };
        passages.push(open.passage);
      }
      Object.assign(open.passage, { endLine: number, text: `${open.passage.text}\n${text}`.trimStart() });
      open.chars += text.length;
    }
  }
  return passages;
}
