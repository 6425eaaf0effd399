import { globSync } from "node:fs";
import { parseArgs } from "node:util";
import { allLimits } from "../../scripts/tables/limits.ts";
import { type Claim, read, readClaims, testExists, writeClaims } from "./claims.ts";
import { Copy, isSlow } from "./lift.ts";

const USAGE = `npm run test:limits                       find and record a test for each limit that has none
npm run test:limits -- LIMIT...           the same for these limits, whether they have one or not
  --in FILE, --title WORDS                look only at these tests; needed if no test names the limit
  --minimum                               lift the limit by lowering it
npm run test:limits -- --again [LIMIT...] see that the recorded tests still fail when their limits are lifted
  --together                              lift many at once: quicker, but one limit may fail another's test`;

const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;
const options = { in: text, title: text, minimum: flag, again: flag, together: flag };
const { values, positionals: wanted } = parseArgs({ options, allowPositionals: true });
const names = allLimits.map(({ name }) => name);
let claims = readClaims().filter((claim) => names.includes(claim.name));

const unknown = wanted.find((name) => !names.includes(name));
if (unknown) {
  console.error(`There is no limit named ${unknown}.\n\n${USAGE}`);
  process.exit(2);
}

function candidates(name: string): Claim[] {
  const known = claims.find((claim) => claim.name === name);
  const way = values.minimum ? "lowered" : (known?.way ?? "raised");
  const namesIt = (file) => new RegExp(`[lL]imits\\.${name}\\b`).test(read(file));
  const files = values.in ? [values.in] : globSync("test/**/*.test.ts").filter(namesIt);
  const all = files.map((file) => ({ name, way, file, title: values.title ?? "" }));
  return all.sort((a, b) => Number(isSlow(a)) - Number(isSlow(b)));
}

function record(copy: Copy, name: string): boolean {
  const tried = candidates(name);
  for (const candidate of tried) {
    const [shown] = copy.prove([candidate]);
    if (!shown) continue;
    claims = [...claims.filter((claim) => claim.name !== name), shown];
    writeClaims(claims);
    console.log(`${name}: "${shown.title}" fails with ${shown.failure.slice(0, 120)}`);
    return true;
  }
  const files = tried.map(({ file }) => file).join(", ");
  console.log(`${name}: NOT SHOWN. ${files ? `No test in ${files} fails once it is lifted.` : "No test names it."}`);
  return false;
}

function recordAll(copy: Copy): boolean {
  const isShown = (name) => claims.some((claim) => claim.name === name && testExists(claim));
  writeClaims(claims);
  const open = wanted.length > 0 ? wanted : names.filter((name) => !isShown(name));
  const isDone = open.map((name) => record(copy, name)).every(Boolean);
  console.log(isDone ? `Recorded ${open.length} in test/limits/shown.txt.` : `\n${USAGE}`);
  return isDone;
}

/** Limits that share a test are never lifted together, since either could fail it. */
function rounds(some: Claim[]): Claim[][] {
  if (!values.together) return some.map((claim) => [claim]);
  const place = (claim, index) =>
    some.slice(0, index).filter(({ file, title }) => file === claim.file && title === claim.title).length;
  return [...Map.groupBy(some, (claim, index) => `${isSlow(claim)} ${place(claim, index)}`).values()];
}

function proveAgain(copy: Copy): boolean {
  const chosen = claims.filter(({ name }) => wanted.length === 0 || wanted.includes(name));
  let count = 0;
  for (const round of rounds(chosen)) {
    const shown = copy.prove(round);
    count += shown.length;
    if (!values.together) {
      round[0].isUnproven = shown.length === 0;
      writeClaims(claims);
    }
    for (const { name, title } of round) {
      const failure = shown.find((claim) => claim.name === name)?.failure.slice(0, 120);
      console.log(`${name}: ${failure ?? `NOT SHOWN by "${title}".`}`);
    }
  }
  console.log(`\n${count} of ${chosen.length} limits have a test that passes, and fails once they are lifted.`);
  return count === chosen.length;
}

using copy = new Copy();
process.exitCode = (values.again ? proveAgain : recordAll)(copy) ? 0 : 1;
