import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

test("the benchmark measures Covey and the floor in one run", async () => {
  const args = ["bench/main.ts", "--rows", "2x3", "--repeats", "1", "--json"];
  const { results } = JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
  expect(results.map(({ system }) => system)).toEqual(["Covey", "Floor"]);
  for (const { startUpMs, afterMB, rows } of results) {
    expect(rows).toMatchObject([{ parents: 2, children: 3 }]);
    for (const figure of [startUpMs, afterMB, ...Object.values(rows[0])]) expect(figure).toBeGreaterThan(0);
  }
});

test("the benchmark's workflow gives every result through two kills", async () => {
  const args = ["bench/main.ts", "--workflows", "--agents", "100", "--kills", "2", "--json"];
  const { survival, paces } = JSON.parse((await promisify(execFile)(process.execPath, args)).stdout).results;
  expect(survival).toMatchObject({ results: 100, rightResults: 100 });
  expect(paces[0].workflow.rowsEach).toBeGreaterThan(0);
});
