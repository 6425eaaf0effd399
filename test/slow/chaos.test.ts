import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { LANE_LIMIT } from "../chaos/load.ts";
import { runChaos } from "../chaos/run.ts";

test("five kills under load break no promise", async () => {
  expect(await runChaos({ kills: 5, seed: 1 })).toMatchObject({ faults: [], ledger: { mostAtOnce: LANE_LIMIT } });
});

test("the ledger notices a store that forgets what it had confirmed", async () => {
  const afterKill = ({ stateFolder, folder }, kills) => {
    const [from, to] = kills === 1 ? [stateFolder, `${folder}/backup`] : [`${folder}/backup`, stateFolder];
    rmSync(to, { recursive: true, force: true });
    cpSync(from, to, { recursive: true });
  };
  const { faults } = await runChaos({ kills: 3, seed: 1, patienceMs: 20_000, afterKill });
  expect(faults).toContainEqual(expect.stringMatching(/^lost: /));
});

test("the ledger notices a lane that is wider than it should be", async () => {
  const afterKill = ({ configPath }) =>
    writeFileSync(configPath, readFileSync(configPath, "utf8").replace(/(?<="maxConcurrent":)\d+/, "50"));
  const { faults } = await runChaos({ kills: 2, seed: 1, afterKill });
  expect(faults).toEqual([expect.stringMatching(/^lane: /)]);
});
