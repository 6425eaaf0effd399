import { distance } from "fastest-levenshtein";

const plain = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, "");

/** Two neighbouring letters that changed places are one slip, though they count as two edits. */
function isOneSlip(given: string, name: string): boolean {
  const edits = distance(given, name);
  const letters = (word: string): string => [...word].sort().join("");
  return edits <= 1 || (edits === 2 && (name.length > 8 || letters(given) === letters(name)));
}

/**
 * The one of `names` that the unknown name `given` was probably meant to be. It differs in case, separators or a slip
 * of the hand (`budgets`, `Tools`, `sand_box`), or by the ending "ed" (`sandboxed`).
 */
export function nearMiss(given: string, names: readonly string[]): string | undefined {
  const word = plain(given);
  return (
    names.find((name) => plain(name) === word) ??
    names.find((name) => name.length > 3 && (word === `${plain(name)}ed` || isOneSlip(word, plain(name))))
  );
}
