import { globSync } from "node:fs";
import { expect, test } from "vitest";
import { allLimits } from "../../scripts/tables/limits.ts";
import { read, readClaims, testExists } from "./claims.ts";

const names = allLimits.map(({ name }) => name);

test("every limit has its test on record", () => {
  const claims = readClaims().filter(testExists);
  const open = names.filter((name) => !claims.some((claim) => claim.name === name));
  expect(open, "Test what happens beyond each, and then run `npm run test:limits`").toEqual([]);
});

test("every limit is defined once, and used", () => {
  expect(names).toEqual([...new Set(names)]);
  const sources = globSync("src/**/*.ts", { exclude: allLimits.map(({ file }) => file) });
  const used = new Set(sources.flatMap((file) => read(file).match(/\w+/g)));
  expect(names.filter((name) => !used.has(name))).toEqual([]);
});
