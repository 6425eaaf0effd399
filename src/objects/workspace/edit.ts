import { Refusal } from "../../refusal.ts";
import type { Replacement } from "./protocol.ts";

/** Each `oldText` is looked for in the text as it was, and must be there exactly once. */
export function replaceOnce(path: string, text: string, edits: Replacement[]): string {
  const spans = edits.map((edit, index) => {
    const name = edits.length > 1 ? `edits[${index}].oldText` : "oldText";
    const oldText = text.includes(edit.oldText) ? edit.oldText : edit.oldText.replaceAll("\r\n", "\n");
    const start = text.indexOf(oldText);
    if (start < 0) throw mismatch(`${name} is not in ${path}. It must match exactly, spaces and line breaks included.`);
    if (text.includes(oldText, start + 1))
      throw mismatch(`${name} is in ${path} more than once. Add the text around it until it is unique.`);
    return { name, start, end: start + oldText.length, newText: edit.newText };
  });
  let result = "";
  let position = 0;
  for (const { name, start, end, newText } of spans.sort((a, b) => a.start - b.start)) {
    if (start < position) throw mismatch(`${name} overlaps another edit. Join the two into one.`);
    result += text.slice(position, start) + newText;
    position = end;
  }
  return result + text.slice(position);
}

function mismatch(message: string): Refusal {
  return new Refusal(409, "no_match", `${message} Nothing was changed.`);
}
