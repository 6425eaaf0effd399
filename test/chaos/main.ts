import { ALL_KEPT, interruptibly, keepFolder, readFlags } from "./command.ts";
import { runChaos } from "./run.ts";

const { kills, seed } = readFlags("npm run chaos -- [--kills 50] [--seed <number>]", { kills: [50, 0, 10_000] });

console.log(`Seed ${seed}. Killing covey dev ${kills} times under load.`);
const afterKill = (_: unknown, done: number) => console.error(`kill -9 number ${done}`);
const { ledger, faults } = await interruptibly((signal) =>
  runChaos({ kills, seed, afterKill, onFault: keepFolder, signal }),
);

console.log(ledger.summary());
console.log(faults.join("\n") || ALL_KEPT);
process.exitCode = faults.length > 0 ? 1 : 0;
