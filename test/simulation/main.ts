import { parseArgs } from "node:util";
import { applyMutant, MUTANTS } from "./mutants.ts";
import { TRAITS } from "./plan.ts";
import { type Failure, runSeeds, type Tally } from "./run-seeds.ts";

const USAGE = `npm run simulate -- [--seeds 1000] [--from 1] [--jobs 1]   run that many seeds
npm run simulate -- --replay SEED                          print all that happens in one
npm run simulate -- --mutants [--jobs 1]                   break the code in known ways, and see each caught
--mutant NAME runs or replays seeds on the code broken in that one way. With --mutants, it tries only that one.
--only NAME runs only seeds of one play or with one feature, such as runner.
--stop-after N stops at the Nth violation.`;

const PROGRESS_MS = 30_000;

function refuse(problem: string): never {
  console.error(`${problem}\n\n${USAGE}`);
  process.exit(2);
}

function readOptions() {
  const numbers = ["seeds", "from", "jobs", "replay", "stop-after"];
  const options = {
    ...Object.fromEntries([...numbers, "mutant", "only"].map((name) => [name, { type: "string" }])),
    mutants: { type: "boolean" },
  };
  try {
    const { values } = parseArgs({ options });
    for (const name of numbers.filter((it) => it in values)) {
      values[name] = Number(values[name].replace(/[_,]/g, ""));
      if (!Number.isInteger(values[name]) || values[name] < 1) refuse(`--${name} takes a whole number from 1.`);
    }
    if (values.mutant && !MUTANTS[values.mutant]) refuse(`The mutants are: ${Object.keys(MUTANTS).join("; ")}.`);
    if (values.only && !TRAITS.includes(values.only)) refuse(`--only takes one of: ${TRAITS.join("; ")}.`);
    return values;
  } catch (error) {
    return refuse(error.message);
  }
}

async function replay({ replay: seed, mutant }): Promise<boolean> {
  if (mutant) applyMutant(mutant);
  const { simulate } = await import("./simulate.ts");
  const { violation } = await simulate(seed, console.log);
  console.log(violation ?? "No violation.");
  return !violation;
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

async function catchMutants({ seeds = 5000, from, jobs = 1, mutant: named }): Promise<boolean> {
  const names = named ? [named] : Object.keys(MUTANTS);
  const left = names.values();
  let caught = 0;
  const work = async () => {
    for (const mutant of left) {
      const [failure] = (await runSeeds({ seeds, from, mutant, only: MUTANTS[mutant][3], mostFailures: 1 })).failures;
      if (failure) caught++;
      const verdict = failure ? `caught by seed ${failure.seed}, ${failure.violation.slice(0, 110)}` : "NOT CAUGHT";
      console.log(`${mutant}: ${verdict}`);
    }
  };
  await Promise.all(Array.from({ length: jobs }, work));
  console.log(`\n${caught} of ${names.length} caught (${(cpuMs() / 1000).toFixed(0)} s of CPU)`);
  return caught === names.length;
}

function summaryOf({ seeds, failures }: Tally): string {
  const pace = `${process.uptime().toFixed(0)} s, ${(cpuMs() / seeds).toFixed(1)} ms of CPU a seed`;
  const memory = `${(process.memoryUsage.rss() / 2 ** 20).toFixed(0)} MB`;
  return `${seeds.toLocaleString("en")} seeds, ${failures.length} with a violation (${pace}, ${memory})`;
}

async function run({ seeds = 1000, from, jobs, mutant, only, "stop-after": mostFailures }): Promise<boolean> {
  const show = ({ seed, violation }: Failure) =>
    console.log(`\n${violation}\n  npm run simulate -- --replay ${seed}${mutant ? ` --mutant "${mutant}"` : ""}`);
  let shownAtMs = Date.now();
  const onSeed = (tally: Tally, failure?: Failure) => {
    if (failure) show(failure);
    if (Date.now() < shownAtMs + PROGRESS_MS) return;
    shownAtMs = Date.now();
    console.log(`So far ${summaryOf(tally)}`);
  };
  const tally = await runSeeds({ seeds, from, jobs, mutant, only, mostFailures, onSeed });
  const { counts, failures } = tally;
  for (const what of Object.keys(counts).sort())
    console.log(`${counts[what].toLocaleString("en").padStart(12)}  ${what}`);
  if (failures.length > 0) console.log(`\nSeeds with a violation: ${failures.map(({ seed }) => seed).join(" ")}`);
  console.log(`\n${summaryOf(tally)}`);
  return failures.length === 0;
}

const options = readOptions();
process.exitCode = (await (options.mutants ? catchMutants : options.replay ? replay : run)(options)) ? 0 : 1;
