import { expect, test } from "vitest";
import { effectOf, SUCCEEDED } from "./account.ts";
import { Ledger } from "./ledger.ts";
import { diceFor, ERASABLE, KINDS, PRIVATE, planFor, TENANTS } from "./plan.ts";

const event = (child, status, result = "") => `Type: completion of "${child}"\nStatus: ${status}\n${result}\n`;
const FAILED = event("t1b", "failed");
const CUT_OFF = "A restart cut this call off. It may or may not have taken effect, and was not made again.";

/** Enters a unit of two children, of which the second is doomed and the first calls `tool`, and gives the faults. */
function audit(kind, stepsOf, changes, tool = undefined) {
  const plan = {
    kindOf: () => kind,
    tenantOf: () => "acme",
    userOf: () => "ann",
    childrenOf: (name) => (name === "t1" ? ["t1a", "t1b"] : []),
    isDoomed: (name) => name === "t1b",
    toolOf: (name) => (name === "t1a" ? tool : undefined),
  };
  const ledger = new Ledger(plan, 1);
  const account = ledger.begin("t1");
  const call = (who, said, { isOpen = false, ...more } = {}) => {
    const heard = `WHO_${who} ${said}`;
    ledger.called({ who, tenant: "acme", heard, whole: heard + more.toolResult, replies: 0, ...more }, () => isOpen);
  };
  const [result, answer] = [account.signResult("t1a"), account.signResult("t1")];
  const found = event("t1a", "completed successfully", result);
  const seen = [
    { child: "t1a", outcome: SUCCEEDED + result },
    { child: "t1b", outcome: "failed" },
  ];
  for (const step of Object.values({ ...stepsOf, ...changes })) step({ ledger, account, call, found, answer, seen });
  return ledger.audit();
}

const nothing = () => {};
const only = (fault) => [expect.stringContaining(fault)];

const TREE = {
  accept: ({ account }) => [account.accepted("run"), account.accepted("run")],
  spawn: ({ call }) => [call("t1", ""), call("t1a", "SPAWN-1"), call("t1b", "SPAWN-1")],
  effect: nothing,
  work: nothing,
  hear: ({ call, found }) => call("t1", found + FAILED, { replies: 2 }),
  progress: ({ account }) => ["**Working", "**Finished"].map((text) => account.showedProgress("id", text)),
  answer: ({ account, answer }) => [account.delivered("key", answer), account.delivered("key", answer)],
  search: ({ ledger }) => ledger.searched({ erased: [], kept: ["Session/transcript"] }),
};
const hearing = (heard, replies = 3) => ({ again: (it) => it.call("t1", heard(it), { replies }) });

test("the ledger passes a tree that keeps the promises, with a request and a delivery repeated under their keys", () => {
  expect(audit("chat", TREE, {})).toEqual([]);
});

test.each([
  ["lost: t1's answer is missing", { answer: nothing }],
  ["lost: t1's answer is Sorry", { answer: ({ account }) => account.delivered("key", "Sorry") }],
  ["lost: t1 heard of t1a: nothing", { hear: ({ call }) => call("t1", FAILED) }],
  ["lost: t1 heard of t1a: unknown", { hear: ({ call }) => call("t1", event("t1a", "unknown") + FAILED) }],
  ["lost: t1 forgot a step", hearing(({ found }) => found + FAILED, 1)],
  ["lost: t1's progress", { again: ({ account }) => account.showedProgress("id", "**Working") }],
  ["twice: t1 was started", { again: ({ account }) => account.accepted("another run") }],
  ["twice: t1 heard the result of t1a", hearing(({ found }) => found + FAILED + found)],
  ["twice: t1 got its request", hearing(({ found }) => `${found + FAILED}WHO_t1`)],
  ["twice: t1a was spawned", { work: ({ call }) => call("t1a", "SPAWN-2") }],
  ["twice: t1a worked after", { again: ({ call }) => call("t1a", "SPAWN-1") }],
  ["twice: t1 was answered", { again: ({ account, answer }) => account.delivered("another key", answer) }],
  ["twice: t1 has more", { again: ({ account }) => account.showedProgress("another id", "**Finished") }],
  ["changed: t1's delivery", { again: ({ account }) => account.delivered("key", account.signResult("t1")) }],
  [
    "changed: t1 heard t1a",
    hearing(({ account }) => event("t1a", "completed successfully", account.signResult("t1a")) + FAILED),
  ],
  ["astray: t1a heard the result of t1b", { work: ({ call }) => call("t1a", `SPAWN-1 ${FAILED}`) }],
  ["astray: t1a worked in the tenant other", { work: ({ call }) => call("t1a", "SPAWN-1", { tenant: "other" }) }],
  ["astray: t1a was shown text of t12", { work: ({ call }) => call("t1a", `SPAWN-1 ${PRIVATE}t12`) }],
  ["astray: t1a is at work", { again: ({ ledger, call }) => [ledger.settle("t1"), call("t1a", "SPAWN-1")] }],
  ["lane: 2 runs", { work: ({ call }) => ["t1a", "t1b"].map((who) => call(who, "SPAWN-1", { isOpen: true })) }],
])("in a tree, the ledger finds the fault %j", (fault, changes) => {
  expect(audit("chat", TREE, changes)).toEqual(only(fault));
});

test("a unit that is settled early is checked then", () => {
  expect(audit("chat", TREE, { answer: ({ ledger }) => ledger.settle("t1") })).toEqual(only("lost: t1's answer"));
});

const effects =
  (isRepeatable, ...keys) =>
  ({ account }) =>
    keys.map((key) => account.tookEffect({ who: "t1a", key, isRepeatable }));
const hears =
  (...toolResults) =>
  ({ call }) =>
    toolResults.map((toolResult) => call("t1a", "SPAWN-1", { toolResult }));
const EFFECT = effectOf("t1a");
const TOOL = { ...TREE, effect: effects(false, "key"), work: hears(EFFECT, EFFECT) };
const cutOff = { effect: ({ ledger }) => ledger.killed(), work: hears(CUT_OFF) };

test.each([
  ["exec", {}],
  ["find_order", { effect: effects(true, "key", "key") }],
  ["refund", cutOff],
  ["refund", { again: ({ account }) => account.actedFor("t1a", "ann") }],
])("the ledger passes a sound call of %s", (tool, changes) => {
  expect(audit("user", TOOL, changes, tool)).toEqual([]);
});

test.each([
  ["twice: t1a's exec ran twice", "exec", { effect: effects(false, "", "") }],
  ["twice: t1a's refund ran twice", "refund", { effect: effects(false, "key", "key") }],
  ["twice: t1a's tool call came under two keys", "find_order", { effect: effects(true, "key", "another") }],
  ["twice: t1a's tool call came under two keys", "ask_client", { effect: effects(true, "key", "another") }],
  ["twice: t1a heard its tool's result twice", "ship", { work: hears(EFFECT + EFFECT) }],
  ["changed: t1a heard its tool otherwise", "ship", { work: hears(EFFECT, CUT_OFF) }],
  ["lost: t1a heard of its ask_client: nothing", "ask_client", { work: nothing }],
  ["lost: t1a heard of its refund", "refund", { work: hears(CUT_OFF) }],
  ["lost: t1a heard of its refund", "refund", { work: hears(CUT_OFF), again: ({ ledger }) => ledger.killed() }],
  ["lost: t1a heard of its find_order", "find_order", cutOff],
  ["lost: t1a heard of its exec", "exec", cutOff],
  ["lost: t1a heard of its ship", "ship", { ...cutOff, again: ({ account }) => account.resultPosted("t1a") }],
  ["astray: t1a's tool was called for bob", "refund", { again: ({ account }) => account.actedFor("t1a", "bob") }],
])("of tools, the ledger finds the fault %j", (fault, tool, changes) => {
  expect(audit("user", TOOL, changes, tool)).toEqual(only(fault));
});

const showing =
  (...lists) =>
  ({ account, seen }) =>
    lists.map((indexes) => account.showedResults(indexes.map((index) => seen[index])));
const SCRIPT = {
  work: ({ call }) => [call("t1a", ""), call("t1b", "")],
  show: showing([0], [0, 1], [0], [0, 1]),
  end: ({ account }) => account.delivered("key", "success"),
};

test.each(["workflow", "batch"])("the ledger passes a %s that shows its results again in the same order", (kind) => {
  expect(audit(kind, SCRIPT, {})).toEqual([]);
});

test.each([
  ["lost: t1's answer is missing", { end: nothing }],
  ["lost: t1's answer is error", { end: ({ account }) => account.delivered("key", "error") }],
  ["lost: t1 heard of t1b: nothing", { show: showing([0]) }],
  ["twice: t1 heard the result of t1a twice", { show: showing([0, 1, 0]) }],
  ["twice: t1a worked after", { again: ({ call }) => call("t1a", "") }],
  ["changed: t1's script saw", { show: showing([0], [1, 0]) }],
])("in a workflow or a batch, the ledger finds the fault %j", (fault, changes) => {
  for (const kind of ["workflow", "batch"]) expect(audit(kind, SCRIPT, changes)).toEqual(only(fault));
});

const erasing = (tokenStatus, text) => ({ erase: ({ account }) => account.erased({ tokenStatus, text }) });
const searching = (erased, kept) => ({ search: ({ ledger }) => ledger.searched({ erased, kept }) });
const ERASURE = { spawn: TREE.spawn, ...erasing(401, "[]"), search: TREE.search };

test("the ledger passes a tree that was erased in mid-work", () => {
  expect(audit("erasure", ERASURE, {})).toEqual([]);
});

test.each([
  ["lost: t1's erasure was never confirmed", { erase: nothing }],
  ["kept: the token of t1's erased user got 200", erasing(200, "[]")],
  ["kept: the text of t1's erased user can be read", erasing(401, `${ERASABLE}t1`)],
  ["kept: erased text is in Tenant/tasks", searching(["Tenant/tasks"], ["Session/transcript"])],
  ["lost: no user's text", searching([], [])],
])("of an erasure, the ledger finds the fault %j", (fault, changes) => {
  expect(audit("erasure", ERASURE, changes)).toEqual(only(fault));
});

test("the first units have every kind of work in each tenant", () => {
  const plan = planFor(diceFor(1));
  const roots = Array.from({ length: KINDS.length * TENANTS.length }, (_, number) => `t${number}`);
  expect(new Set(roots.map((root) => plan.kindOf(root) + plan.tenantOf(root))).size).toBe(roots.length);
});
