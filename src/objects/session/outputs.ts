import { discard, pack, unpack } from "../../actor/chunks.ts";
import { defineTables } from "../../actor/db.ts";
import { limits } from "../../limits/index.ts";
import { wholeCharacters } from "../../text/cut.ts";
import type { Session } from "./session.ts";

export const outputTables = defineTables("outputs", [
  "CREATE TABLE outputs (id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, text TEXT NOT NULL)",
]);

/** One page of a long text, which ends with a mark if there is more. */
export function pageOf(text: string, id: number, offset: number, chars: number = limits.resultChars): string {
  const end = wholeCharacters(text, offset + chars);
  if (end >= text.length) return text.slice(offset);
  return `${text.slice(offset, end)}\n[Cut at ${end} of ${text.length} characters. For the rest, call read_more with {"id":${id},"offset":${end}}.]`;
}

/** Gives a text that fits a prompt. The whole of a longer one is kept for `read_more`. */
export function bounded(session: Session, text: string, chars: number = limits.resultChars): string {
  if (text.length <= chars) return text;
  const { db } = session;
  const insert = "INSERT INTO outputs (session_id, text) VALUES (?, ?) RETURNING id";
  const [row] = db.run<{ id: number }>(outputTables, insert, session.state.sessionId, pack(db, JSON.stringify(text)));
  return pageOf(text, (row as { id: number }).id, 0, chars);
}

export function readOutput({ db, state }: Session, id: number): string | undefined {
  const query = "SELECT text FROM outputs WHERE id = ? AND session_id = ?";
  const row = db.first<{ text: string }>(outputTables, query, id, state.sessionId);
  return row && JSON.parse(unpack(db, row.text));
}

/** Empties an output if its text matches. The row stays, so that its id is not given to another text. */
export function emptyOutput({ db }: Session, id: number, matches: (text: string) => boolean): void {
  const row = db.first<{ text: string }>(outputTables, "SELECT text FROM outputs WHERE id = ?", id);
  if (!row || !matches(JSON.parse(unpack(db, row.text)))) return;
  discard(db, row.text);
  db.run(outputTables, "UPDATE outputs SET text = ? WHERE id = ?", JSON.stringify(""), id);
}

export function hasOutputs({ db, state }: Session): boolean {
  const newest = db.first<{ session_id: string }>(
    outputTables,
    "SELECT session_id FROM outputs ORDER BY id DESC LIMIT 1",
  );
  return newest?.session_id === state.sessionId;
}

/** The start of a text, on one line. */
export function excerpt(text: string, chars: number): string {
  const line = text
    .slice(0, chars * 4)
    .replace(/\s+/g, " ")
    .trim();
  return line.length <= chars && text.length <= chars * 4
    ? line
    : `${line.slice(0, wholeCharacters(line, chars - 1))}…`;
}
