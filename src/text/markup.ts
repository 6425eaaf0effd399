/** How far ahead the sanitiser looks for the end of a tag, a marker or a code span. This bound keeps it linear. */
export const WINDOW_CHARS = 1024;

/** What stands at the start of a window: markup, ordinary text, or too little to tell. */
export type Found<T> = T | "text" | "unfinished";

export interface Tag {
  length: number;
  name: string;
  kind: "open" | "close" | "alone";
}

/** Tags whose content is hidden. Models mix up the names within a family, so any of them can close a block. */
const FAMILIES = [
  ["think", "thinking", "thought", "antthinking", "reasoning", "mm:think"],
  ["relevant-memories", "relevant_memories"],
  ["tool_call", "tool_calls", "function_call", "function_calls", "invoke", "minimax:tool_call"],
];
const NAMES = [...FAMILIES.flat(), "final"];

const TAG = new RegExp(`^<(/?)(${NAMES.join("|")})(\\s[^<>]*|/)?>`, "i");
const TAG_START = new RegExp(`^</?(?:${NAMES.join("|")})(?:\\s[^<>]*|/)?$`, "i");
/** Some models write the bars at full width. */
const CONTROL = /^<[|\uff5c][^|\uff5c<>\s]{1,64}[|\uff5c]>/;
const CONTROL_START = /^<(?:[|\uff5c][^|\uff5c<>\s]{0,64}[|\uff5c]?)?$/;
const CUT_OFF_CALL = /^<(?:tool_calls?|function_calls?|invoke|minimax:tool_call)(?:\s[^<>]*)?$/i;

const MARKERS = ["[Tool Call:", "[Tool Result", "[Historical context"];
const MARKER = /^\[(?:Tool Call:|Tool Result\b|Historical context\b)(?:[^[\]]|\[[^[\]]*\])*(\]|\[[^[\]]*$|$)/;

export function familyOf(name: string): readonly string[] | undefined {
  return FAMILIES.find((family) => family.includes(name));
}

/** Reads a window that starts with `<`. */
export function readTag(window: string): Found<Tag> {
  const control = CONTROL.exec(window)?.[0];
  if (control) return { length: control.length, name: control, kind: "alone" };
  const [tag, slash, written = ""] = TAG.exec(window) ?? [];
  if (tag) {
    const name = written.toLowerCase();
    const opens = familyOf(name) && !tag.endsWith("/>");
    return { length: tag.length, name, kind: slash ? "close" : opens ? "open" : "alone" };
  }
  if (CONTROL_START.test(window) || TAG_START.test(window)) return "unfinished";
  const start = /^<\/?([\w:-]{0,20})$/.exec(window)?.[1]?.toLowerCase();
  return start !== undefined && NAMES.some((name) => name.startsWith(start)) ? "unfinished" : "text";
}

/** Whether the window is a tool call that was cut off within its first tag. */
export function isCutOffCall(window: string): boolean {
  return CUT_OFF_CALL.test(window);
}

/** Reads a window that starts with `[`. It is `whole` when no more text will be added to it. */
export function readMarker(window: string, whole: boolean): Found<{ length: number }> {
  if (MARKERS.some((marker) => marker.startsWith(window))) return "unfinished";
  const [marker, end] = MARKER.exec(window) ?? [];
  if (!marker) return "text";
  if (end !== "]" || (marker === window && !whole)) return "unfinished";
  const isLink = window[marker.length] === "(";
  return isLink ? "text" : { length: marker.length };
}

export interface Code {
  length: number;
  /** The run of backticks or tildes, if this opens a fence. */
  fence?: string;
}

/** Reads a window that starts with a backtick or a tilde, and tells how much of it to show as it is. */
export function readCode(window: string, whole: boolean, startsLine: boolean): Code | "unfinished" {
  const [line = ""] = window.split("\n", 1);
  const lineIsWhole = whole || line.length < window.length;
  const [run = ""] = /^(?:`+|~+)/.exec(line) ?? [];
  if (run === line && !lineIsWhole) return "unfinished";
  const rest = line.slice(run.length);
  if (startsLine && run.length >= 3 && (run[0] === "~" || !rest.includes("`"))) {
    return lineIsWhole ? { length: line.length, fence: run } : "unfinished";
  }
  if (run[0] === "~") return { length: run.length };
  for (const { 0: closer, index } of rest.matchAll(/`+/g)) {
    const length = run.length + index + closer.length;
    if (closer === run && (lineIsWhole || length < line.length)) return { length };
  }
  return lineIsWhole ? { length: run.length } : "unfinished";
}
