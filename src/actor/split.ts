import { limits } from "../limits/index.ts";
import { wholeCharacters } from "../text/cut.ts";

/** Pieces that each fit a row, which holds 2 MB. */
export function splitForRows(text: string): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = wholeCharacters(text, start + limits.rowChars);
    pieces.push(text.slice(start, end));
    start = end;
  }
  return pieces;
}
