import { copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../refusal.ts";

export type Row = Record<string, string | null>;

/** What a migration takes from OpenClaw's shared database. A table that its version lacks is `undefined`. */
const STATE_QUERIES = {
  jobs: "SELECT job_json FROM cron_jobs ORDER BY sort_order",
  scratch: "SELECT job_id, content FROM cron_job_scratch",
  senders: "SELECT channel_key, account_id, entry FROM channel_pairing_allow_entries ORDER BY sort_order",
  profiles: "SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store'",
  secrets: "SELECT name, value FROM secret_store_entries WHERE scope_kind = 'team' AND deleted_at_ms IS NULL",
  library: "SELECT slug FROM skill_library_entries WHERE NOT removed",
};
export type State = Partial<Record<keyof typeof STATE_QUERIES, Row[]>>;

export function readState(folder: string): State {
  return queryDatabase(join(folder, "state", "openclaw.sqlite"), STATE_QUERIES);
}

/** Runs the queries on a copy, since SQLite writes beside a database even to read it. */
export function queryDatabase<Name extends string>(
  file: string,
  queries: Record<Name, string>,
): Partial<Record<Name, Row[]>> {
  if (!existsSync(file)) return {};
  const temporary = mkdtempSync(join(tmpdir(), "covey-migrate-"));
  try {
    const copy = join(temporary, "copy.sqlite");
    // The latest changes are in the write-ahead log, even after OpenClaw has stopped.
    for (const end of ["", "-wal"]) if (existsSync(file + end)) copyFileSync(file + end, copy + end);
    return runQueries(copy, queries) as Partial<Record<Name, Row[]>>;
  } catch (error) {
    throw new Error(`Cannot read ${file}: ${messageOf(error)}. Stop OpenClaw, and try again.`);
  } finally {
    rmSync(temporary, { recursive: true, force: true });
  }
}

function runQueries(file: string, queries: Record<string, string>): Record<string, unknown> {
  const database = new (process.getBuiltinModule("node:sqlite").DatabaseSync)(file);
  try {
    const tables = database.prepare("SELECT name FROM sqlite_master").all();
    const possible = Object.entries(queries).filter(([, sql]) =>
      tables.some(({ name }) => name === /FROM (\w+)/.exec(sql)?.[1]),
    );
    return Object.fromEntries(possible.map(([name, sql]) => [name, database.prepare(sql).all()]));
  } finally {
    database.close();
  }
}
