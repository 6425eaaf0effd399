// The objects of a state folder as SQL, and back. Alarms are the platform's, and are left out.
import { globSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";

/** Each object's store as the statements that make it again. */
export function dumpObjects(stateFolder: string): Record<string, string[]> {
  const files = globSync("objects/**/*.sqlite", { cwd: stateFolder }).filter(
    (file) => !file.endsWith("metadata.sqlite"),
  );
  const dumps = files.sort().map((file) => [file, dump(join(stateFolder, file))]);
  return Object.fromEntries(dumps.filter(([, statements]) => statements.length > 0));
}

/** A search index makes its own shadow tables. Their rows are then replaced, so it is restored and not built anew. */
function dump(file: string): string[] {
  using db = new DatabaseSync(file);
  const schema = db
    .prepare(`SELECT name, sql, list.type FROM sqlite_master LEFT JOIN pragma_table_list AS list USING (name)
      WHERE sql IS NOT NULL AND name NOT GLOB '_*' ORDER BY sqlite_master.rowid`)
    .all();
  const insertsOf = ({ name }) => {
    const columns = db.prepare("SELECT name FROM pragma_table_info(?)").all(name);
    const values = columns.map((column) => `quote("${column.name}")`).join(" || ', ' || ");
    const rows = db.prepare(`SELECT 'INSERT INTO ${name} VALUES (' || ${values} || ')' AS sql FROM ${name}`).all();
    return rows.map(({ sql }) => sql);
  };
  return [
    ...schema.map(({ name, sql, type }) => (type === "shadow" ? `DELETE FROM ${name}` : sql)),
    ...schema.filter(({ type }) => type === "table" || type === "shadow").flatMap(insertsOf),
  ];
}

export function restoreObjects(stateFolder: string, objects: Record<string, string[]>): void {
  for (const [file, statements] of Object.entries(objects)) {
    mkdirSync(dirname(join(stateFolder, file)), { recursive: true });
    // A defensive connection may not write to shadow tables.
    using db = new DatabaseSync(join(stateFolder, file), { defensive: false });
    db.exec(["BEGIN", ...statements, "COMMIT"].join(";\n"));
  }
}

/** The names of the table sets that any of the objects has made. */
export function tableSetsIn(objects: Record<string, string[]>): string[] {
  const cells = Object.values(objects).flatMap(
    (statements) => /\["versions",(\{.*?\})/.exec(statements.join())?.[1] ?? [],
  );
  return cells.flatMap((versions) => Object.keys(JSON.parse(versions)));
}
