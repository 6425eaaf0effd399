import { limits } from "../../limits/index.ts";

const LIST_MARK = /^\s*(?:[-*\u2022]|\d+[.)])\s+/;

/** From the coarsest to the finest. The first that splits a request is used. */
const SEPARATORS = [/\n/, /;|(?<=[.!?])\s/, /,\s(?:and |then )*|\s(?:and then|and|then)\s/i];

/** The parts of a request: the items of its list, else its lines, sentences or clauses. */
export function splitRequest(request: string): string[] {
  const items = request.split("\n").filter((line) => LIST_MARK.test(line));
  const splits = [items, ...SEPARATORS.map((separator) => request.split(separator))];
  const parts = splits.map(tidy).find((split) => split.length > 1) ?? tidy([request]);
  if (parts.length <= limits.demoParts) return parts;
  return [...parts.slice(0, limits.demoParts - 1), parts.slice(limits.demoParts - 1).join("; ")];
}

function tidy(parts: string[]): string[] {
  return [...new Set(parts.map((part) => part.replace(LIST_MARK, "").trim()).filter(Boolean))];
}
