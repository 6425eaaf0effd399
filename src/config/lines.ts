import { limits } from "../limits/index.ts";
import { formatPath } from "./document.ts";
import { keyIn, TOKEN } from "./repeats.ts";

/** The line of each key and item of JSON5 text, by its path as `formatPath` writes it. */
function linesByPath(text: string): Map<string, number> {
  const lines = new Map<string, number>();
  const open: (string | number)[] = [];
  let [previous, line, offset] = ["", 1, 0];
  const note = (): void => {
    if (open.length <= limits.configDepth && lines.size <= limits.configValues) lines.set(formatPath(open), line);
  };
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    line += text.slice(offset, index).match(/\r\n?|\n/g)?.length ?? 0;
    offset = index;
    const at = open.at(-1);
    if (token.startsWith("/")) continue;
    if (typeof at === "number" && (previous === "[" || previous === ",") && token !== "]") note();
    if (token === "{" || token === "[") open.push(token === "[" ? 0 : "");
    else if (token === "}" || token === "]") open.pop();
    else if (token === "," && typeof at === "number") open[open.length - 1] = at + 1;
    else if (token === ":" && at !== undefined) {
      open[open.length - 1] = keyIn(previous);
      note();
    }
    previous = token;
  }
  return lines;
}

/** Gives each message the line of the path that it starts with, or of the nearest key above one that is missing. */
export function placeRemarks(text: string, messages: string[]): { message: string; line?: number }[] {
  const lines = linesByPath(text);
  return messages.map((message) => {
    const syntax = /^The config is not valid JSON5: .* line (\d+), column \d+\.$/.exec(message);
    const ends = [...message.matchAll(/[ .:[]/g)].map(({ index }) => index);
    const end = ends.findLast((at) => lines.has(message.slice(0, at)));
    return { message, line: syntax ? Number(syntax[1]) : lines.get(message.slice(0, end)) };
  });
}
