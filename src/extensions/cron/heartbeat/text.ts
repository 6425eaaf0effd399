// What a heartbeat asks, and which answers are worth a message.
import { cutWithMark } from "../../../text/cut.ts";
import { visibleText } from "../../../text/tokens.ts";
import { cronLimits } from "../limits.ts";

export const CHECKLIST = "HEARTBEAT.md";

const REQUEST =
  `Work through ${CHECKLIST}, if it follows. Do not take up old tasks from earlier conversations. ` +
  "If something needs the person's attention, write just the message for them. Otherwise say exactly NO_REPLY.";

/** A line that holds no task: a heading, a fence, a rule, or a list item with no text. */
const BARE_LINE = /^(?:#+(?:\s.*)?|```\w*|[-*_]{3,}|(?:[-*+]|\d+\.)(?:\s*\[[ xX]?\])?|)$/;
/** OpenClaw's older word for "nothing to say", with the emphasis that models put around it. */
const OK_AT_EDGE = /^[*_`"]{0,3}HEARTBEAT_OK\b[*_`".!:]{0,4}|[*_`"]{0,3}HEARTBEAT_OK[*_`".!]{0,4}$/g;
/** With so little beside that word, an answer only acknowledges. */
const ACKNOWLEDGEMENT_CHARS = 300;

export function hasTasks(checklist: string): boolean {
  const lines = checklist.replace(/<!--[\s\S]*?(?:-->|$)/g, "").split(/\r\n?|\n/);
  return lines.some((line) => !BARE_LINE.test(line.trim()));
}

export function requestText(prompt: string | undefined, checklist: string | undefined): string {
  const list = checklist ? `\n\n# ${CHECKLIST}\n${cutWithMark(checklist.trim(), cronLimits.heartbeatChars)}` : "";
  return `[A scheduled heartbeat. Not from the user.]\n${prompt || REQUEST}${list}`;
}

/** Empty, if there is nothing to say. */
export function alertIn(answer: string): string {
  const rest = answer.trim().replace(OK_AT_EDGE, "");
  const alert = visibleText(rest);
  return rest !== answer.trim() && alert.length <= ACKNOWLEDGEMENT_CHARS ? "" : alert;
}
