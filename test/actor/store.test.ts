import { DatabaseSync } from "node:sqlite";
import { array, assert, boolean, constantFrom, integer, option, property, record } from "fast-check";
import { expect, test } from "vitest";
import { Db, defineCell, defineTables } from "../../src/actor/db.ts";

function openDb() {
  const sqlite = new DatabaseSync(":memory:");
  const writes: string[] = [];
  const exec = (query, params) => {
    if (/^(INSERT|DELETE)/.test(query)) writes.push(query);
    return sqlite.prepare(query).all(...params);
  };
  const transaction = (work) => {
    sqlite.exec("SAVEPOINT work");
    try {
      return work();
    } catch (error) {
      sqlite.exec("ROLLBACK TO work");
      throw error;
    } finally {
      sqlite.exec("RELEASE work");
    }
  };
  return { db: new Db({ exec, transaction }, { beforeCommit() {}, afterCommit() {} }), writes };
}

const notes = defineTables("notes", ["CREATE TABLE notes (text TEXT)"]);

test("the transactions of a group fail alone, write the head once, and have their effects after it", () => {
  const { db, writes } = openDb();
  const effects = [];
  const note = (text) =>
    db.transact(() => {
      db.set(defineCell("last"), text);
      db.run(notes, "INSERT INTO notes VALUES (?)", text);
      db.afterCommit(() => effects.push([text, writes.at(-1).includes("head")]));
      if (text.startsWith("bad")) throw new Error(text);
    });
  const work = () => {
    expect(() => note("bad first")).toThrow();
    for (const text of ["one", "two", "bad last"]) note(text);
  };
  expect(() => db.group(work)).toThrow("bad last");
  db.forget();
  expect([db.get(defineCell("last")), db.all(notes, "SELECT text FROM notes").map((row) => row.text)]).toEqual([
    "two",
    ["one", "two"],
  ]);
  expect(writes.filter((query) => query.includes("head"))).toHaveLength(1);
  expect(effects).toEqual([
    ["one", true],
    ["two", true],
  ]);
});

test.each([0, 1, 2, 3])("an index that is dropped and made again is the new one, from version %i", (version) => {
  const { db } = openDb();
  const migrations = [
    "CREATE TABLE pairs (a, b)",
    "CREATE INDEX pairs_order ON pairs (a)",
    "DROP INDEX pairs_order",
    "CREATE INDEX pairs_order ON pairs (b)",
  ];
  const [earlier, pairs] = [migrations.slice(0, version), migrations].map((list) => defineTables("pairs", list));
  for (const tables of version > 0 ? [earlier, pairs] : [pairs]) db.run(tables, "INSERT INTO pairs VALUES (1, 2)");
  expect(db.all(pairs, "SELECT sql FROM sqlite_master WHERE type = 'index'")).toEqual([{ sql: migrations[3] }]);
});

test("cells read as they were set, however they move between the head and their own rows", async () => {
  const change = record({
    first: integer({ min: 0, max: 150 }),
    count: constantFrom(1, 1, 70),
    chars: option(constantFrom(1, 1, 5000, 70_000), { nil: undefined }),
    reloads: boolean(),
  });
  const holds = property(array(change, { minLength: 5, maxLength: 12 }), (changes) => {
    const { db } = openDb();
    const expected = new Map();
    for (const [step, { first, count, chars, reloads }] of changes.entries()) {
      db.transact(() => {
        for (let n = first; n < first + (chars > 5000 ? 1 : count); n++) {
          expected.set(`${n}`, chars && `${step}`.padEnd(chars));
          db.set(defineCell(`cell/${n}`), expected.get(`${n}`));
        }
      });
      if (reloads) db.forget();
    }
    db.forget();
    expect([...expected].filter(([key, value]) => db.get(defineCell(`cell/${key}`)) !== value)).toEqual([]);
    expect(db.keys("cell/", "", 1000)).toEqual([...expected.keys()].filter((key) => expected.get(key)).sort());
  });
  await assert(holds, { seed: 1, numRuns: 60 });
});
