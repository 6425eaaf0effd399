import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";

export function writeFiles(folder: string, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof content === "string" ? content : JSON.stringify(content));
  }
  return folder;
}

/** Makes a database with these rows in each table. It is left open, so that they are only in its write-ahead log. */
export function writeDatabase(file: string, tables) {
  mkdirSync(dirname(file), { recursive: true });
  const database = new DatabaseSync(file);
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF");
  for (const [table, rows] of Object.entries(tables)) {
    const columns = Object.keys(rows[0]);
    database.exec(`CREATE TABLE ${table} (${columns})`);
    const insert = database.prepare(`INSERT INTO ${table} VALUES (${columns.map((name) => `:${name}`)})`);
    for (const row of rows) insert.run(row);
  }
  return database;
}

export const skill = (name, body = "") => `---\nname: ${name}\ndescription: About ${name}.\n---\n${body}`;

/** A job as OpenClaw 2026.9 stores it. */
export const job = (id, more = {}) => ({
  id,
  name: id,
  enabled: true,
  createdAtMs: 1,
  schedule: { kind: "cron", expr: "0 7 * * 1-5", tz: "Europe/Lisbon", staggerMs: 0 },
  sessionTarget: "isolated",
  wakeMode: "now",
  payload: { kind: "agentTurn", message: "Write the brief.", toolsAllow: ["*"] },
  delivery: { mode: "announce", channel: "telegram", to: "telegram:1001", accountId: "default" },
  state: {},
  ...more,
});

export const jobRows = (...jobs) => jobs.map((it, sort_order) => ({ job_json: JSON.stringify(it), sort_order }));
