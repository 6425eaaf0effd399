import type { Session } from "../../../objects/session/session.ts";
import { type ToolResult, textResult } from "../../../objects/session/tools/tool.ts";
import type { Ending, Report } from "../wire.ts";
import { changeProcess, outputCell, type Process, type Waiter } from "./processes.ts";

const LOG_LINES = 200;
const UNKNOWN = "The command's effect is unknown: it may have run in part or in whole. Check before you repeat it.";

export function statusOf(ending: Ending | undefined): "running" | "completed" | "failed" | "killed" {
  if (!ending) return "running";
  return ending.reason === "stopped" ? "killed" : ending.exitCode === 0 ? "completed" : "failed";
}

export function describeEnding({ reason, exitCode, message = "" }: Ending): string {
  if (reason === "exited") return `Exit code ${exitCode}`;
  return reason === "lost" ? `${message} ${UNKNOWN}` : message;
}

export function joinLines(parts: string[]): string {
  return parts
    .filter(Boolean)
    .reduce((text, part) => (!text || text.endsWith("\n") ? text + part : `${text}\n${part}`), "");
}

export function showNotes(notes: string[]): string {
  return notes.map((note) => `[${note}]\n`).join("");
}

/** The result of a command that ran within its call. What matters most comes first, since a long result is cut. */
export function wholeResult({ stdout, stderr, notes }: Report, ending: Ending): ToolResult {
  const status = statusOf(ending);
  const verdict = status === "completed" ? "" : describeEnding(ending);
  const output = joinLines([stdout, stderr]) || (ending.reason === "exited" ? "(no output)" : "");
  const error = ending.reason === "exited" ? undefined : verdict;
  const details = { status, exitCode: ending.exitCode, stdout, stderr, notes, error };
  return { ...textResult(joinLines([verdict, showNotes(notes), output]), status !== "completed"), details };
}

function pageOf(text: string, { offset, limit }: NonNullable<Waiter["lines"]>): string {
  const lines = text.split(/(?<=\n)/);
  const start = offset ?? Math.max(0, lines.length - (limit ?? LOG_LINES));
  const page = lines.slice(start, limit === undefined ? undefined : start + limit);
  const mark = `[${page.length} of ${lines.length} lines, from offset ${start}.]\n`;
  return (page.length < lines.length ? mark : "") + page.join("");
}

/** Where a background command stands, with what it has printed since that was last asked, or with `lines` of its log. */
export function progressResult(session: Session, { id, ending }: Process, lines?: Waiter["lines"]): ToolResult {
  const { text = "", unreadChars = 0 } = session.db.get(outputCell(id)) ?? {};
  const output = lines ? pageOf(text, lines) : text.slice(text.length - unreadChars);
  if (unreadChars > 0 && !lines) session.db.set(outputCell(id), { text, unreadChars: 0 });
  if (ending) changeProcess(session, id, { notifies: false });
  const status = statusOf(ending);
  const standing = ending ? describeEnding(ending) : `Still running, with the sessionId ${id}. Follow it with process.`;
  const details = { status, sessionId: id, exitCode: ending?.exitCode, output };
  return { ...textResult(joinLines([standing, output || "(no new output)"]), status === "failed"), details };
}
