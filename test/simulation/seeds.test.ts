import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { stripTypeScriptTypes } from "node:module";
import { expect, test } from "vitest";
import { MUTANTS } from "./mutants.ts";
import { FAULTS, TRAITS } from "./plan.ts";
import { runSeeds } from "./run-seeds.ts";

const simulate = (...args) =>
  execFileSync(process.execPath, ["test/simulation/main.ts", ...args], { encoding: "utf8", stdio: "pipe" });

test("300 seeds keep every promise, and between them meet every fault and every outcome", async () => {
  const { failures, counts } = await runSeeds({ seeds: 300 });
  expect(failures.map(({ seed, violation }) => `npm run simulate -- --replay ${seed}: ${violation}`)).toEqual([]);
  expect(Object.keys(counts)).toEqual(
    expect.arrayContaining([
      ...Object.keys(FAULTS).map((kind) => `fault: ${kind}`),
      ...["success", "error", "timeout", "killed", "budget spent", "depth 3"].map((what) => `task: ${what}`),
      ...["approval.approved", "approval.expired", "run.recovered", "session.compacted"].map((what) => `log: ${what}`),
      ...["callbacks", "chat: thread.create", "tool: sessions_send", "people: reset", "people: probe"],
      ...["tool: edit", "people: configure", "sessions archived", "log: tenant.deleted", "task: with context"],
      ...["user", "session", "child"].map((what) => `erasure of a ${what}: deleted`),
      ...["script: success", "batch: success", "rerun: success", "log: workflow.resumed"],
      ...["exited", "stopped", "timeout", "died"].map((what) => `runner's command: ${what}`),
      ...["runner: restarts", "runner: disconnects", "tool: process poll", "client's calls: answered"],
      ...["imports", "exports during work", "sessions expired", "task: over a quota", "task: with agentId"],
    ]),
  );
});

test("broken code is caught, and the seed replays the same violation in a process of its own", async () => {
  const mutant = "no duplicate check";
  const [{ seed, violation }] = (await runSeeds({ seeds: 100, mutant, mostFailures: 1 })).failures;
  expect(() => simulate("--replay", String(seed), "--mutant", mutant)).toThrow(
    expect.objectContaining({ status: 1, stdout: expect.stringContaining(violation) }),
  );
});

test("every mutant still applies to the code", () => {
  const stale = Object.entries(MUTANTS).filter(([, [file, text, replacement]]) => {
    const source = readFileSync(`src/${file}`, "utf8");
    return source.replace(text, replacement) === source;
  });
  expect(stale).toEqual([]);
  for (const [name, [file, text, replacement, trait = "people"]] of Object.entries(MUTANTS)) {
    const broken = readFileSync(`src/${file}`, "utf8").replace(text, replacement);
    expect(() => stripTypeScriptTypes(broken), name).not.toThrow();
    expect(TRAITS, name).toContain(trait);
  }
});
