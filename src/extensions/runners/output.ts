import { wholeCharacters } from "../../text/cut.ts";
import { runnerLimits } from "./limits.ts";

const MARK = "\n[Output was left out here.]\n";
const HEAD_CHARS = runnerLimits.runnerOutputChars / 4;

/** Keeps a text's start and its end, where a build or a test run says how it went. Adding to it keeps the same start. */
export function withoutMiddle(text: string): string {
  if (text.length <= runnerLimits.runnerOutputChars) return text;
  const tailChars = runnerLimits.runnerOutputChars - HEAD_CHARS - MARK.length - 1;
  const head = text.slice(0, wholeCharacters(text, HEAD_CHARS));
  return head + MARK + text.slice(wholeCharacters(text, text.length - tailChars));
}
