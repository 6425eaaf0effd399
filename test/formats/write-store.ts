// Run it after adding a migration: node test/formats/write-store.ts <version>
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { startWhatsApp } from "../channels/servers/whatsapp.ts";
import { makeFolder, removeFolder, startModel, until } from "../support/index.ts";
import { configFor, PARTS, script } from "./contents.ts";
import { migrationsNow } from "./migrations.ts";
import { dumpObjects } from "./objects.ts";
import { readBack } from "./read-back.ts";
import { openStore, STORES } from "./store.ts";

const WRITTEN_AT_MS = Date.parse("2026-01-15T12:00Z");
/** Every short timer is due by then, and nothing has been archived or has expired. */
const OPENED_AT_MS = Date.parse("2026-01-15T12:20Z");
/** Longer than an object puts off its reports to the lists. */
const SETTLED_MS = 5000;

const version = Number(process.argv[2]);
if (!Number.isInteger(version)) throw new Error("Name the store's version: one more than the highest in stores/.");

const [model, whatsapp] = await Promise.all([startModel(script), startWhatsApp()]);
const stateFolder = makeFolder();
const covey = await openStore(stateFolder, WRITTEN_AT_MS);
try {
  const secrets = { MODEL_URL: model.url, WHATSAPP_URL: whatsapp.credentials.apiRoot };
  await covey.admin.put("/admin/tenants/default", { config: configFor(model, whatsapp), secrets, key: covey.key });
  const lists = ["config", "keys", "secrets", "usage", "sessions", "audit"];
  const [reads, ids] = [["billed", "/admin/audit", ...lists.map((name) => `/v1/${name}`)], {}];
  for (const part of PARTS) {
    const stored = await part(covey, whatsapp);
    reads.push(...stored.reads);
    Object.assign(ids, stored.ids);
  }
  // No port of this machine is kept.
  for (const name of Object.keys(secrets)) await covey.put(`/v1/secrets/${name}`, { value: "https://unset.invalid" });
  await until(async () => {
    const billed = await covey.admin.list("/admin/usage");
    return billed.reduce((sum, { calls }) => sum + calls, 0) === model.calls.length;
  });
  const answers = await until(async () => {
    const before = await readBack(covey, reads);
    await sleep(SETTLED_MS);
    return isDeepStrictEqual(before, await readBack(covey, reads)) && before;
  });
  await covey.close();
  const fixture = {
    clockMs: OPENED_AT_MS,
    migrations: migrationsNow(),
    ids,
    answers,
    objects: dumpObjects(stateFolder),
  };
  mkdirSync(STORES, { recursive: true });
  writeFileSync(join(STORES, `${version}.store`), `${JSON.stringify(fixture, null, 1)}\n`, { flag: "wx" });
} finally {
  await Promise.allSettled([covey.close(), model.close(), whatsapp.close()]);
  removeFolder(stateFolder);
}
