import JSON5 from "json5";
import { limits } from "../limits/index.ts";
import type { Remark } from "./document.ts";

/** A string or a comment that is never closed runs to the end, so that no part of a broken text is read twice. */
export const TOKEN =
  /"[^"\\]*(?:\\.[^"\\]*)*"?|'[^'\\]*(?:\\.[^'\\]*)*'?|\/\/[^\r\n]*|\/\*.*?(?:\*\/|$)|[{}[\]:,]|[^\s{}[\]:,"'/]+/gs;

/** The key that a token spells. */
export function keyIn(token: string): string {
  try {
    if (token.includes("\\")) return Object.keys(JSON5.parse(`{${token}:0}`))[0] as string;
  } catch {
    // The text is broken here, which its parser has said already.
  }
  return token.replace(/^["']|["']$/g, "");
}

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
      inner.at = keyIn(previous);
      if (inner.keys.has(inner.at) && repeats.length < limits.configWarnings) {
        const path = open.slice(0, limits.configDepth).map(({ at }) => at);
        repeats.push({ path, message: "This key is written more than once. Only the last counts." });
      }
      inner.keys.add(inner.at);
    } else if (!token.startsWith("/")) previous = token;
  }
  return repeats;
}
