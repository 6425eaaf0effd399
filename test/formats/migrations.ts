import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { join } from "node:path";

const digest = (sql: string) => createHash("sha256").update(sql.replace(/\s+/g, " ")).digest("hex").slice(0, 12);

/** A digest of each migration as it runs, by the name of its tables. */
export function migrationsNow(): Record<string, string[]> {
  const script = join(import.meta.dirname, "print-tables.ts");
  const defined = JSON.parse(execFileSync(process.execPath, [script], { encoding: "utf8", stdio: "pipe" }));
  const twice = defined.find(({ name }, index) => defined.findIndex((it) => it.name === name) !== index);
  if (twice) throw new Error(`The tables "${twice.name}" are defined twice.`);
  return Object.fromEntries(defined.map(({ name, migrations }) => [name, migrations.map(digest)]).sort());
}
