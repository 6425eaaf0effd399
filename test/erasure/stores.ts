import { copyFileSync, existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { makeFolder, removeFolder } from "../support/folders.ts";
import { filesUnder } from "../tenant/stores.ts";

const asText = (value) => (value instanceof Uint8Array ? Buffer.from(value).toString("latin1") : String(value));

/** A file's bytes are stored in base64, where a word looks different at each of three offsets. */
function spellingsOf(word: string): string[] {
  const inBase64 = [0, 1, 2].map((skip) =>
    Buffer.from(word.slice(skip, word.length - ((word.length - skip) % 3))).toString("base64"),
  );
  return [word, ...inBase64];
}

/** Each column's values are joined in the order of the rows, since a long text is split over several. */
function tablesIn(path: string, spellings: string[]): string[] {
  using db = new DatabaseSync(path, { readBigInts: true });
  const tables = db.prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0").all();
  return tables
    .map(({ name }) => name as string)
    .filter((name) => {
      const rows = db.prepare(`SELECT * FROM "${name}"`).all();
      const columns = Object.keys(rows[0] ?? {}).map((column) => rows.map((row) => asText(row[column])).join(""));
      return columns.some((text) => spellings.some((spelling) => text.includes(spelling)));
    });
}

/** The tables of all objects that hold `word`, each as `<class>/<table>`. The service may be running. */
export function tablesHolding(stateFolder: string, word: string): string[] {
  const copies = makeFolder();
  try {
    const found = filesUnder(stateFolder)
      .filter((file) => file.endsWith(".sqlite"))
      .flatMap((file, index) => {
        const copy = join(copies, `${index}.sqlite`);
        for (const suffix of ["", "-wal"]) if (existsSync(file + suffix)) copyFileSync(file + suffix, copy + suffix);
        const kind = basename(dirname(file)).replace(/^.*-/, "");
        return tablesIn(copy, spellingsOf(word)).map((table) => `${kind}/${table}`);
      });
    return [...new Set(found)].sort();
  } finally {
    removeFolder(copies);
  }
}
