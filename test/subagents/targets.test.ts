import * as fc from "fast-check";
import { expect, test } from "vitest";
import { matchTarget } from "../../src/objects/session/subagents/parent/targets.ts";

const SEEDED = { seed: 7, numRuns: 300 };
const name = fc.option(fc.stringMatching(/^[a-c]{1,3}z$/), { nil: undefined });
const children = fc
  .uniqueArray(fc.record({ runId: fc.uuid(), label: name, taskName: name, createdAt: fc.nat(5) }), {
    selector: (it) => it.runId,
    minLength: 1,
    maxLength: 8,
  })
  .map((rows) => rows.map((spawn) => ({ spawn: { ...spawn, sessionKey: `agent:main:subagent:${spawn.runId}` } })));

test("a child is found by its number, run id and session key, in any letter case", async () => {
  await fc.assert(
    fc.property(children, fc.nat(), (listed, pick) => {
      const index = pick % listed.length;
      const { runId, sessionKey } = listed[index].spawn;
      for (const typed of [`${index + 1}`, ` #${index + 1} `, runId.toUpperCase(), sessionKey])
        expect(matchTarget(listed, typed)).toBe(listed[index]);
    }),
    SEEDED,
  );
});

test("a name or a prefix finds a child only if it can mean no other", async () => {
  await fc.assert(
    fc.property(children, fc.stringMatching(/^[a-c]{1,3}z?$/), (listed, typed) => {
      const meant = listed.filter(({ spawn }) =>
        [spawn.label, spawn.taskName, spawn.runId, spawn.sessionKey].some((it) => it?.startsWith(typed)),
      );
      const handles = listed.filter(({ spawn }) => spawn.taskName === typed);
      const [only, ...others] = handles.length ? handles : meant;
      const error = expect.stringContaining(only ? "ambiguous" : "No active");
      expect(matchTarget(listed, typed)).toEqual(only && !others.length ? only : { error });
    }),
    SEEDED,
  );
});

test("last is the latest spawn, and any text gives a listed child or an error", async () => {
  await fc.assert(
    fc.property(children, fc.string({ unit: "binary" }), (listed, typed) => {
      expect(matchTarget(listed, "Last").spawn.createdAt).toBe(Math.max(...listed.map(({ spawn }) => spawn.createdAt)));
      const match = matchTarget(listed, typed);
      expect(listed.includes(match) || typeof match.error === "string").toBe(true);
    }),
    SEEDED,
  );
});

test("a number that is not in the list is not taken for the start of an id", () => {
  expect(matchTarget([{ spawn: { runId: "42ab", sessionKey: "k", createdAt: 0 } }], "42")).toHaveProperty("error");
});
