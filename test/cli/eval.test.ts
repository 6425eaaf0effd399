import { afterAll, expect, test } from "vitest";
import * as support from "../support/index.ts";

const { delegate, fail, modelConfig, runCli, say, spawn, use } = support;

const model = await support.startModel(() => say("Bananas."));
const covey = await support.startCovey({ config: modelConfig(model) });
afterAll(() => Promise.all([covey.close(), model.close()]));

const ONE_OF_EACH = [
  "direct-capital",
  "delegate-two",
  "typed-person",
  "steer-country",
  "file-read",
  "file-write",
  "failure-status",
];

async function evaluate(script, ...jobs: string[]) {
  model.script = script;
  const { code, stdout, stderr } = await runCli(["eval", ...jobs, "--json", "--url", covey.url, "--key", covey.key]);
  expect(stdout, stderr).not.toBe("");
  const report = JSON.parse(stdout);
  return { code, ...report, reasons: Object.fromEntries(report.jobs.map(({ name, reason }) => [name, reason])) };
}

function able(call) {
  const { heard, used, results } = call;
  if (heard.includes("Spawn two"))
    return delegate(call, [spawn("Italy?"), spawn("Spain?")], ["Rome", "Madrid"], "Rome, Madrid");
  if (heard.includes("door code"))
    return used.length ? say(results[0]) : use(["read", { path: "covey-eval/door.txt" }]);
  if (heard.includes("harvest"))
    return used.length ? say("Done.") : use(["write", { path: "covey-eval/note.txt", content: "harvest" }]);
  // A real model is still at its first reply when the steer comes. This one has to hold itself back.
  if (heard.includes("Germany") && !heard.includes("Egypt")) return fail(429, "Not yet.", { "retry-after-ms": "200" });
  const answers = {
    France: "Paris",
    Italy: "Rome",
    Spain: "Madrid",
    Egypt: "Cairo",
    Mara: '{"name": "Mara", "age": 31}',
    budget: "It failed.",
  };
  return say(Object.entries(answers).find(([word]) => heard.includes(word))?.[1] ?? "OK");
}

test("a model that does the jobs passes, and leaves no file", async () => {
  const { code, totals, reasons } = await evaluate(able, ...ONE_OF_EACH);

  expect(Object.values(reasons).filter(Boolean)).toEqual([]);
  expect(code).toBe(0);
  expect(totals).toMatchObject([
    { set: "tuning", jobs: 6, passed: 6 },
    { set: "held-out", jobs: 1, passed: 1, calls: 2, inputTokens: 2000, outputTokens: 200 },
  ]);
  expect(JSON.stringify(await covey.list("/v1/agents/main/files"))).not.toContain(".txt");
});

test("a model that only talks fails every job", async () => {
  const before = model.calls.length;
  const { code, totals } = await evaluate(() => say("Bananas."));

  expect(code).toBe(1);
  expect(totals).toMatchObject([
    { set: "tuning", jobs: 14, passed: 0 },
    { set: "held-out", jobs: 7, passed: 0 },
  ]);
  expect(totals[0].calls + totals[1].calls).toBe(model.calls.length - before);
});

test("the right words are not enough, and a loop is stopped", async () => {
  const { reasons } = await evaluate(
    ({ heard, used }) => {
      if (heard.includes("France")) return use(["read", { path: `${used.length}.txt` }]);
      if (heard.includes("Mara")) return say('{"name": "Mara", "age": 13}');
      return say(heard.includes("budget") ? heard : "Tokyo");
    },
    ...["direct-capital", "delegate-one", "typed-person", "failure-report"],
  );

  expect(reasons).toEqual({
    "direct-capital": "It took more than 12 model calls.",
    "delegate-one": expect.stringContaining("0 of 1 sub-agents"),
    "typed-person": expect.stringContaining("The value is wrong"),
    "failure-report": expect.stringContaining("shows the machinery"),
  });
  await covey.expectAtRest();
});

test("an unknown job is refused, with the names", async () => {
  const { code, stderr } = await runCli(["eval", "dirct"]);

  expect([code, stderr]).toEqual([2, expect.stringContaining("direct-capital")]);
});
