// A session's record of its commands on runners.
import { type Cell, defineCell } from "../../../actor/db.ts";
import type { Route } from "../../../api/route.ts";
import type { Session } from "../../../objects/session/session.ts";
import type { Suspension, ToolCall } from "../../../objects/session/tools/tool.ts";
import { runnerLimits } from "../limits.ts";
import { askCommand, hubAddress, stopCommand } from "../protocol.ts";
import type { Ending, Question } from "../wire.ts";

/** A tool call that waits for the answer to a question, or without one for the command's end. */
export interface Waiter {
  callId: string;
  inTurn: boolean;
  question?: number;
  /** For `process log`: the lines that it wants. */
  lines?: { offset?: number; limit?: number };
}

export interface Process {
  id: string;
  runner: string;
  /** The start of its script. */
  title: string;
  startedAtMs: number;
  /** Whether `process` shows it. A command whose own call gets its whole result is forgotten at its end. */
  isListed: boolean;
  takesInput: boolean;
  /** Whether its end is still to be told, with a turn of its own if no call asks first. */
  notifies: boolean;
  /** The chat that the turn answers in. */
  route?: Route;
  /** Its call was ended with a sub-agent's run, so its output goes into the transcript instead. */
  leavesOutput?: boolean;
  isStopping?: boolean;
  /** It is forgotten once it has ended. */
  isRemoved?: boolean;
  isAway?: boolean;
  questions: number;
  waiters: Waiter[];
  ending?: Ending & { atMs: number };
}

export interface Output {
  text: string;
  /** How much of its end no call has been given. */
  unreadChars: number;
}

const processesCell = defineCell<Process[]>("runner.processes");

export const outputCell = (id: string): Cell<Output> => defineCell(`runner.output/${id}`);

export function processesOf(session: Session): Process[] {
  return session.db.get(processesCell) ?? [];
}

export function findProcess(session: Session, id: string): Process | undefined {
  return processesOf(session).find((it) => it.id === id);
}

export function addProcess(session: Session, added: Process): void {
  session.db.set(processesCell, [...processesOf(session), added]);
}

export function changeProcess(session: Session, id: string, patch: Partial<Process>): void {
  const changed = processesOf(session).map((it) => (it.id === id ? { ...it, ...patch } : it));
  session.db.set(processesCell, changed);
}

export function forgetProcess(session: Session, id: string): void {
  const others = processesOf(session).filter((it) => it.id !== id);
  session.db.set(processesCell, others.length > 0 ? others : undefined);
  session.db.set(outputCell(id), undefined);
}

export function forgetOldest(session: Session): void {
  const ended = processesOf(session).filter(({ ending }) => ending);
  ended.sort((a, b) => (a.ending?.atMs ?? 0) - (b.ending?.atMs ?? 0));
  for (const { id } of ended.slice(0, -runnerLimits.sessionCommands)) forgetProcess(session, id);
}

export function stopProcess(session: Session, { id, runner, ending, isStopping }: Process): void {
  if (!ending && !isStopping) session.send(hubAddress(runner), stopCommand, { id });
  changeProcess(session, id, { notifies: false, isStopping: true });
}

export function waitOf({ isAway }: Pick<Process, "isAway">): string {
  return isAway ? "runner" : "command";
}

/** Suspends the call until the runner has answered the question, or the command has ended. */
export function waitFor(
  { session, id: callId, inTurn }: ToolCall,
  { id, runner, questions, waiters, isAway }: Process,
  asked?: Omit<Question, "number">,
  lines?: Waiter["lines"],
): Suspension {
  const number = questions + 1;
  if (asked) session.send(hubAddress(runner), askCommand, { id, question: { ...asked, number } });
  const waiter = { callId, inTurn, question: asked && number, lines };
  changeProcess(session, id, { questions: number, waiters: [...waiters, waiter] });
  return { waitingOn: waitOf({ isAway }) };
}
