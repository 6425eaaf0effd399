import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { startWhatsApp } from "../channels/servers/whatsapp.ts";
import { delegate, makeFolder, removeFolder, say, spawn, startModel } from "../support/index.ts";
import { goOn } from "./going-on.ts";
import { migrationsNow } from "./migrations.ts";
import { restoreObjects, tableSetsIn } from "./objects.ts";
import { readBack } from "./read-back.ts";
import { openStore, SECRET, STORES } from "./store.ts";

/** Only the first release wrote `inbox` and `leases`. The other two need a large backlog, or a handler that fails. */
const NOT_STORED = ["inbox", "leases", "outbox", "set_aside"];

const now = migrationsNow();
const fixtures = readdirSync(STORES)
  .map((file) => ({ version: Number.parseInt(file, 10), ...JSON.parse(readFileSync(join(STORES, file), "utf8")) }))
  .sort((a, b) => a.version - b.version);

test("today's schema has a stored fixture", () => {
  const { version, migrations } = fixtures.at(-1);
  expect(migrations, `Run: node test/formats/write-store.ts ${version + 1}`).toEqual(now);
});

test("the latest fixture has made each set of tables", () => {
  const { migrations, objects } = fixtures.at(-1);
  const made = tableSetsIn(objects);
  const missing = Object.keys(migrations).filter((name) => !made.includes(name));
  expect(missing, "Store something in them, in test/formats/contents.ts").toEqual(NOT_STORED);
});

describe.each(fixtures)("a store of version $version", ({ version, clockMs, migrations, ids, answers, objects }) => {
  test("has had none of its migrations edited since", () => {
    for (const [name, released] of Object.entries(migrations)) {
      expect(now[name]?.slice(0, released.length), `The tables "${name}": add a migration instead`).toEqual(released);
    }
  });

  test("opens, reads the same, and its work goes on", async () => {
    const stateFolder = makeFolder();
    restoreObjects(stateFolder, objects);
    const model = await startModel((call) => {
      if (call.who !== "parent") return say(`Now ${call.who}`);
      return call.last.includes("Once more") ? { tools: [spawn("WHO_second")] } : delegate(call, [], ["Now second"]);
    });
    const whatsapp = await startWhatsApp();
    const covey = await openStore(stateFolder, clockMs);
    onTestFinished(async () => {
      await Promise.all([covey.close(), model.close(), whatsapp.close()]);
      removeFolder(stateFolder);
    });

    expect(await readBack(covey, Object.keys(answers))).toMatchObject(answers);
    await covey.put("/v1/secrets/MODEL_URL", { value: model.url });
    expect(await covey.ask("Once more", "main")).toBe("DONE");
    const [{ headers, system, heard }] = model.calls;
    expect(headers.authorization).toBe(`Bearer ${SECRET}`);
    expect([system.includes("Always rhyme."), heard.includes("FOUND")]).toEqual([true, true]);
    if (version >= 2) await goOn(covey, { ids, model, whatsapp });
    await covey.expectAtRest();
  });
});
