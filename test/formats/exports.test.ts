import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startCovey } from "../support/index.ts";

const covey = await startCovey();
afterAll(() => covey.close());

const linesOf = (text) => text.trim().split("\n").map(JSON.parse);
const exportOf = async (tenant) => linesOf(await (await tenant.fetch("/v1/export")).text());

test("an export of version 2 is imported whole, for the same user", async () => {
  const body = readFileSync(join(import.meta.dirname, "exports/2.jsonl"), "utf8");
  const tenant = await covey.tenant();
  const report = await (await tenant.client.fetch("/v1/import", { method: "POST", body })).json();
  expect(report).toMatchObject({ sessions: 5, files: 3, tasks: 3, skippedSessions: [] });
  await tenant.expectAtRest();

  const [stored, again] = [linesOf(body), await exportOf(tenant)];
  expect(again[0].v).toBe(2);
  for (const type of ["entry", "runtimeRecord", "storedFile", "file", "requester", "task"]) {
    const ofType = (lines) => lines.filter((line) => line.type === type);
    expect(ofType(again), type).toMatchObject(ofType(stored));
  }
  const ann = tenant.as("ann");
  expect((await ann.messages("main"))[0].text).toBe("WHO_parent");
  expect(await ann.list("/v1/cron")).toMatchObject([{ id: "yearly" }]);
});

test("only an export with a user's data has version 2", async () => {
  const tenant = await covey.tenant();
  await tenant.ask("hello");
  expect((await exportOf(tenant))[0].v).toBe(1);
  await tenant.as("ann").fetch("/v1/files?name=a.txt", { method: "POST", body: "Hers" });
  expect((await exportOf(tenant))[0].v).toBe(2);
});
