import { limits } from "../limits/index.ts";
import { type Db, defineTables } from "./db.ts";
import { splitForRows } from "./split.ts";

const tables = defineTables("chunks", ["CREATE TABLE chunks (id INTEGER PRIMARY KEY, text TEXT NOT NULL)"]);

/**
 * Gives a column value for JSON of any size: the JSON itself, or `@first-last`, the rows that hold it.
 * The column stays short, so that a page of rows fits in memory before any is unpacked.
 */
export function pack(db: Db, json: string): string {
  if (json.length <= limits.columnChars) return json;
  const insert = "INSERT INTO chunks (text) VALUES (?) RETURNING id";
  const ids = splitForRows(json).map((text) => db.run<{ id: number }>(tables, insert, text)[0]?.id);
  return `@${ids[0]}-${ids.at(-1)}`;
}

export function unpack(db: Db, packed: string): string {
  if (!packed.startsWith("@")) return packed;
  return db
    .all<{ text: string }>(tables, "SELECT text FROM chunks WHERE id BETWEEN ? AND ? ORDER BY id", ...rangeOf(packed))
    .map((row) => row.text)
    .join("");
}

/** Call it when the row that holds `packed` is deleted. */
export function discard(db: Db, packed: string): void {
  if (packed.startsWith("@")) db.run(tables, "DELETE FROM chunks WHERE id BETWEEN ? AND ?", ...rangeOf(packed));
}

function rangeOf(packed: string): number[] {
  return packed.slice(1).split("-").map(Number);
}
