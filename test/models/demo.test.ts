import { expect, test } from "vitest";
import { textOf, toolCallsOf } from "../../src/api/entries.ts";
import { limits } from "../../src/limits/index.ts";
import { splitRequest } from "../../src/models/demo/parts.ts";
import { ask, assistant, result, tenantWith, user } from "./support/calls.ts";

const tool = (name) => ({ name, description: "", parameters: { type: "object", properties: {} } });
const TOOLS = [tool("sessions_spawn"), tool("sessions_yield")];
const step = (messages, tools) => ask(tenantWith(), "demo/scripted", { messages, tools });
const announce = (runId, text) =>
  user(`Done.\n<child_result>\n${text}\n</child_result>\nStats`, { kind: "announce", runId });

/** Plays the runtime's part: one child ends each time that the model stops, until it answers with none at work. */
async function play(request, { tools = TOOLS, maxChildren = 5 } = {}) {
  const messages = [user(request)];
  const working = [];
  const tasks = [];
  const spawn = ({ task }) => {
    if (working.length >= maxChildren) return { status: "forbidden", error: "Too many children." };
    working.push({ runId: `run${tasks.push(task)}`, task });
    return { status: "accepted", runId: working.at(-1).runId };
  };
  while (messages.length < 100) {
    const reply = await step(messages, tools);
    const calls = toolCallsOf(reply);
    messages.push(assistant(reply.parts));
    for (const { id, name, input } of calls) {
      messages.push(result(id, JSON.stringify(name === "sessions_spawn" ? spawn(JSON.parse(input)) : {}), { name }));
    }
    if (calls[0]?.name === "sessions_spawn") continue;
    if (!calls.length && !working.length) return { answer: textOf(reply), tasks, messages };
    const { runId, task } = working.pop();
    messages.push(announce(runId, textOf(await step([user(task, { kind: "task" })], tools))));
  }
  throw new Error("The demo model does not finish.");
}

test.each([
  ["Research Oslo, Rome, and Lima", ["Research Oslo", "Rome", "Lima"]],
  ["Plan a trip. Book it, cheaply!", ["Plan a trip.", "Book it, cheaply!"]],
  ["Do these:\n- one\n2. two, too\n- one", ["one", "two, too"]],
  ["Count 1,000 sheep", ["Count 1,000 sheep"]],
  ["  ", []],
])("%j has the parts %j", (request, parts) => expect(splitRequest(request)).toEqual(parts));

test("parts over the limit join the last one", () => {
  const parts = splitRequest(Array.from({ length: limits.demoParts + 1 }, (_, index) => `p${index}`).join("\n"));
  expect([parts.length, parts.at(-1)]).toEqual([limits.demoParts, "p19; p20"]);
});

test.each([
  ["with a yield", {}],
  ["without one", { tools: [TOOLS[0]] }],
  ["in rounds under a limit on children", { maxChildren: 2 }],
])("it spawns a child for each part and joins the results in order, %s", async (_, options) => {
  const { answer, tasks } = await play("Oslo, Rome and Lima", options);
  expect(tasks).toEqual(["Oslo", "Rome", "Lima"]);
  expect(answer).toMatch(/^\[scripted demo] 3 sub-agents.*1\. I read "Oslo".*2\. I read "Rome".*3\. I read "Lima"/s);
});

test("it gives the reason when every spawn is refused", async () => {
  expect((await play("Oslo and Rome", { maxChildren: 0 })).answer).toMatch(/scripted.*Oslo.*Too many children/s);
});

test("it answers by itself when it cannot spawn", async () => {
  expect(await play("Oslo and Rome", { tools: [] })).toMatchObject({
    tasks: [],
    answer: expect.stringMatching(/scripted.*3 words/),
  });
});

test("it answers after a yield that failed", async () => {
  const { messages } = await play("Oslo");
  const failed = [...messages.slice(0, 4), { ...messages[4], isError: true }];
  expect(textOf(await step(failed, TOOLS))).toContain("did not arrive");
});

test("it starts afresh on the next request, and passes on a result that it did not ask for", async () => {
  const { messages } = await play("Oslo");
  expect(toolCallsOf(await step([...messages, user("Oslo")], TOOLS))).toMatchObject([{ name: "sessions_spawn" }]);
  expect(textOf(await step([...messages, announce("other", "Surprise")], TOOLS))).toMatch(/scripted.*Surprise/s);
});
