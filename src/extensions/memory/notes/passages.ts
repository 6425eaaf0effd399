import { isPersonal } from "../../../objects/workspace/paths.ts";
import { wholeCharacters } from "../../../text/cut.ts";

/** About 150 tokens of English. An embedding of more would blur the facts in it. */
const PASSAGE_CHARS = 600;
/** A shorter passage, such as a heading alone, is joined to what follows it. */
const SHORTEST_PASSAGE_CHARS = 80;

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

/** Splits a note at its headings, and between lines where a section is long. Appending changes only the last passage. */
export function passagesOf(note: string): Passage[] {
  const passages: Passage[] = [];
  for (const [index, line] of linesOf(note).entries()) {
    if (!line.trim()) continue;
    for (const text of piecesOf(line)) {
      const last = passages.at(-1);
      const joins =
        last &&
        (last.text.length < SHORTEST_PASSAGE_CHARS ||
          (last.text.length + text.length < PASSAGE_CHARS && !/^#{1,6} /.test(text)));
      if (joins) Object.assign(last, { endLine: index + 1, text: `${last.text}\n${text}` });
      else passages.push({ startLine: index + 1, endLine: index + 1, text });
    }
  }
  return passages;
}
