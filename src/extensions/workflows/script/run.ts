import { sleep } from "../../../actor/time.ts";
import type { Session, Turn } from "../../../objects/session/session.ts";
import { isCurrent, TurnOver } from "../../../objects/session/turn/guard.ts";
import { CallWriter, extendDigest } from "../calls.ts";
import { type Entry, readJournal } from "../journal.ts";
import { addToLog, enterPhase, shown } from "../progress.ts";
import { flowOf, orderOf, programOf, updateFlow } from "../state.ts";
import type { Interpreter, Listener } from "./interpreter.ts";
import { newInterpreter } from "./load.ts";
import { type Message, type Request, ScriptError } from "./protocol.ts";

/** The interpreter's memory is a cache of the journal. It is good while it has seen just what storage says it has. */
const loaded = new WeakMap<Session, { interpreter: Interpreter; seen: number }>();

export function isLoaded(session: Session): boolean {
  return loaded.get(session)?.seen === flowOf(session).seen;
}

export function unload(session: Session): void {
  loaded.get(session)?.interpreter.dispose();
  loaded.delete(session);
}

function isRequest(message: Message): message is Request {
  return ["agent", "tool", "sleep", "event"].includes(message.type);
}

/** Gives the script an entry of the journal, or with none starts it. */
function give(session: Session, interpreter: Interpreter, entry: Entry | undefined, listener: Listener): void {
  if (entry) return interpreter.settle(entry.call, entry.result, entry.atMs, listener);
  const program = programOf(session) as { script: string };
  interpreter.start(program, flowOf(session).seed, orderOf(session).startedAtMs, listener);
}

/** Runs the script against the entries that it had seen. What it asks for on the way has been stored before. */
export async function load(session: Session, turn: Turn): Promise<void> {
  unload(session);
  const { host } = session;
  const stored = flowOf(session);
  const sinceMs = host.now();
  const interpreter = await newInterpreter(() => host.now());
  let [calls, digest] = [0, 0];
  const listener: Listener = (message, json) => {
    if (isRequest(message)) [calls, digest] = [calls + 1, extendDigest(digest, json)];
  };
  if (stored.seen >= 0) give(session, interpreter, undefined, listener);
  for (let seen = 0; seen < stored.seen; ) {
    // Other objects share this thread.
    if (seen > 0) await sleep(host, 0);
    if (!isCurrent(session, turn)) throw new TurnOver();
    const entries = readJournal(session, seen, stored.seen);
    for (const entry of entries) give(session, interpreter, entry, listener);
    seen += entries.length;
  }
  if (calls !== stored.calls || digest !== stored.digest)
    throw new ScriptError("The script did not make the same calls when it was resumed. A rerun keeps its results.");
  if (!isCurrent(session, turn)) throw new TurnOver();
  loaded.set(session, { interpreter, seen: stored.seen });
  if (stored.seen > 0)
    session.log("info", "workflow.resumed", {
      results: stored.seen,
      ms: host.now() - sinceMs,
      bytes: interpreter.bytes,
    });
}

export type ScriptEnd = { value: unknown } | { error: string };

/** Gives a loaded script a page of the entries that it has not seen, and stores what it asks for. */
export function feed(session: Session): ScriptEnd | undefined {
  const cache = loaded.get(session) as { interpreter: Interpreter; seen: number };
  const { seen, recorded } = flowOf(session);
  const calls = new CallWriter(session);
  let end: ScriptEnd | undefined;
  const listener: Listener = (message, json, line) => {
    if (end) return;
    if (isRequest(message)) calls.add(message, json, { line });
    else if (message.type === "return") end = { value: message.value };
    else if (message.type === "throw") end = { error: new ScriptError(message.text, message.line ?? line).message };
    else if (message.type === "phase") enterPhase(session, shown(session, message.text));
    else addToLog(session, message.text);
  };
  try {
    for (const entry of seen < 0 ? [undefined] : readJournal(session, seen, recorded)) {
      // If this transaction is rolled back, the cache is ahead of storage, and so is not used again.
      cache.seen += 1;
      give(session, cache.interpreter, entry, listener);
      if (end) break;
    }
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    end ??= { error: error.message };
  }
  calls.flush();
  updateFlow(session, { seen: cache.seen });
  const flow = flowOf(session);
  return (
    end ?? (flow.seen === flow.calls ? { error: "The script waits for a promise that nothing can settle." } : undefined)
  );
}
