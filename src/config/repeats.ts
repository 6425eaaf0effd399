import { limits } from "../limits/index.ts";
import type { Remark } from "./document.ts";

export const TOKEN =
  /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|\/\/[^\r\n]*|\/\*.*?\*\/|[{}[\]:,]|[^\s{}[\]:,"'/]+/gs;

/** Finds the keys that an object has twice in valid JSON5 text. The parser keeps the last, and says nothing. */
export function findRepeatedKeys(text: string): Remark[] {
  const repeats: Remark[] = [];
  const open: { at: string | number; keys: Set<string> }[] = [];
  let previous = "";
  for (const [token] of text.matchAll(TOKEN)) {
    const inner = open.at(-1);
    if (token === "{" || token === "[") open.push({ at: token === "[" ? 0 : "", keys: new Set() });
    else if (token === "}" || token === "]") open.pop();
    else if (token === "," && typeof inner?.at === "number") inner.at++;
    else if (token === ":" && inner) {
      inner.at = previous.replace(/^["']|["']$/g, "");
      if (inner.keys.has(inner.at) && repeats.length < limits.configWarnings) {
        const path = open.slice(0, limits.configDepth).map(({ at }) => at);
        repeats.push({ path, message: "This key is written more than once. Only the last counts." });
      }
      inner.keys.add(inner.at);
    } else if (!token.startsWith("/")) previous = token;
  }
  return repeats;
}
