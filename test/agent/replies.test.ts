import { expect, test } from "vitest";
import { Conversation } from "../../src/cli/conversation.ts";
import { limits } from "../../src/limits/index.ts";
import { isChild, startChats } from "../channels/chat.ts";
import { gate, hang, say, spawn, until, use, YIELD } from "../support/index.ts";

const { covey, openChat } = await startChats();

const WRITE = ["write", { path: "total.txt", content: "42" }];
const THOUGHT = "<think>I will tell them.</think>";
const STARTED = expect.stringContaining("I have started");
const cutOff = (...tools) => ({ ...use(...tools), atLimit: true });
const halfWrite = (call) => cutOff(["write", `{"path":"a.txt","content":"${"a".repeat(call.turns.length)}`]);
const inOrder =
  (...replies) =>
  () =>
    replies.shift();

/** A person writes in a chat, and all the work that follows comes to its end. */
async function chatWith(script, options?) {
  const chat = await openChat("webhook", script, options);
  await chat.write({ text: "go", direct: true });
  await until(() => chat.model.calls.length > 0);
  await chat.tenant.expectAtRest();
  return chat;
}

async function taskWith(script, more = {}) {
  const { tenant, model } = await openChat("webhook", script);
  const { runId } = await tenant.post("/v1/tasks", { task: "Add.", ...more });
  await until(async () => (await tenant.get(`/v1/tasks/${runId}`)).outcome);
  return { model, task: await tenant.get(`/v1/tasks/${runId}`) };
}

const streamed = async (tenant) =>
  (await Array.fromAsync(new Conversation(tenant.client, "streamed", undefined).ask("go"))).join("");

test("words beside a tool call are the answer if no others follow, once in a chat, a stream and the transcript", async () => {
  const { tenant, texts } = await chatWith((call) =>
    call.used.length ? say() : { ...say("The total is 42."), ...use(WRITE) },
  );

  expect(texts()).toEqual(["The total is 42."]);
  expect(await streamed(tenant)).toBe("The total is 42.");
  await tenant.ask("go", "whole");
  expect((await tenant.messages("whole")).map(({ text }) => text)).toEqual(["go", "The total is 42."]);
});

test.each([
  ["an answer", "It is 42.", ["It is 42."]],
  ["NO_REPLY", "NO_REPLY", []],
])("words beside a tool call give way to %s", async (_, last, shown) => {
  const { texts } = await chatWith(inOrder({ ...say("Let me see."), ...use(WRITE) }, say(last)));

  expect(texts()).toEqual(shown);
});

test("words that the message tool has posted are not posted again", async () => {
  const posting = { ...say("It is 42."), ...use(["message", { message: "It is 42." }]) };
  const { texts, model } = await chatWith(inOrder(posting, say(), say("NO_REPLY")));

  expect(texts()).toEqual(["It is 42."]);
  expect(model.calls[2].last).toContain("NO_REPLY");
});

test("words from before a steer do not pass for its answer", async () => {
  const steered = gate();
  const replies = [{ ...say("It is 42."), ...use(WRITE) }, say(steered.opened), say(), say("It is 43.")];
  const { tenant, model, write, server, texts } = await openChat("webhook", inOrder(...replies));
  await write({ text: "go", direct: true });
  await until(() => model.calls.length === 2);
  await write({ text: "/steer add one", direct: true });
  await until(() => server.messages.length === 1);
  steered.open();
  await tenant.expectAtRest();

  expect(texts().slice(1)).toEqual(["It is 42.", "It is 43."]);
});

test.each([
  ["no text", say()],
  ["white space", say(" \n")],
  ["thinking alone", say(THOUGHT)],
])("a model that ends with %s is asked again", async (_, empty) => {
  const { texts, model } = await chatWith(inOrder(empty, say("Here.")));

  expect(texts()).toEqual(["Here."]);
  expect(model.calls[1].last).toContain("Your reply had no text");
});

test("a chat and a caller are told of a model that never answers", async () => {
  const { tenant, texts, model } = await chatWith(() => say(THOUGHT));

  expect(model.calls).toHaveLength(limits.emptyReplies);
  expect(texts()).toEqual([expect.stringContaining("mock/m gave no answer")]);
  await expect(tenant.ask("go")).rejects.toMatchObject({ status: 502, message: expect.stringContaining("no answer") });
  await expect(streamed(tenant)).rejects.toThrow("no answer");
});

test("a child with nothing to hand over is asked again, and then fails", async () => {
  const { task, model } = await taskWith(() => say());

  expect(task).toMatchObject({ outcome: "error", result: expect.stringContaining("gave no answer") });
  expect(model.calls).toHaveLength(limits.emptyReplies);
});

test("a model that is cut off in a tool call is told so, and the run ends naming maxTokens", async () => {
  const { texts, model } = await chatWith(halfWrite);

  expect(model.calls).toHaveLength(limits.cutOffCalls);
  expect(model.calls[1].last).toContain("cut off in its arguments, at the limit of 4096 output tokens");
  expect(texts()).toEqual([expect.stringContaining("maxTokens")]);
  expect((await taskWith(halfWrite)).task).toMatchObject({
    outcome: "error",
    result: expect.stringContaining("maxTokens"),
  });
});

test("the calls before the cut are made, and the cut one is not, even if its arguments parse", async () => {
  const cut = ["write", { path: "half.txt", content: "Half a" }];
  const { tenant } = await chatWith(inOrder(cutOff(WRITE, cut), say("Done.")));
  const statusOf = async (path) => (await tenant.fetch(`/v1/agents/main/files/${path}`)).status;

  expect([await statusOf("total.txt"), await statusOf("half.txt")]).toEqual([200, 404]);
});

test("only a whole call of the tool that was cut off starts the count again", async () => {
  const between = (name) => (call) => {
    const step = call.used.length;
    if (step > 2 * limits.cutOffCalls) return say("Done.");
    return step % 2 ? use([name, { path: `${step}.txt`, content: "a" }]) : halfWrite(call);
  };

  expect((await chatWith(between("write"))).texts()).toEqual(["Done."]);
  expect((await chatWith(between("read"))).texts()).toEqual([expect.stringContaining("maxTokens")]);
});

const FAULTS = [
  ["empty replies", () => say(), limits.emptyReplies],
  ["cut-off calls", halfWrite, limits.cutOffCalls],
];

test.each(FAULTS)("after its %s a model gives way to its fallback", async (_, fault, tries) => {
  const config = { agents: { defaults: { model: { primary: "mock/m", fallbacks: ["mock/other"] } } } };
  const { texts, model } = await chatWith((call) => (call.body.model === "m" ? fault(call) : say("Here.")), { config });

  expect(texts()).toEqual(["Here."]);
  expect(model.calls).toHaveLength(tries + 1);
});

test.each(FAULTS)("the count of %s survives a crash", async (_, fault, tries) => {
  const { model, write, server, tenant } = await openChat("webhook", (call) =>
    model.calls.length === tries ? hang() : fault(call),
  );
  await write({ text: "go", direct: true });
  await until(() => model.calls.length === tries);
  await covey.restart();
  await tenant.list("/v1/sessions").then(([{ key }]) => tenant.get(`/v1/sessions/${key}`));
  await server.shown("I could not finish that");

  expect(model.calls).toHaveLength(tries + 1);
});

test.each([
  ['{"action":"NO_REPLY"}', ""],
  ["Reply with NO_REPLY to stay silent.", "Reply with NO_REPLY to stay silent."],
])("of the answer %j a chat and a stream get %j", async (answer, shown) => {
  const { tenant, texts, model } = await chatWith(() => say(...answer));

  expect(texts().join("")).toBe(shown);
  expect(model.calls).toHaveLength(1);
  expect(await streamed(tenant)).toBe(shown);
});

test("a typed result that looks like a control token is a result", async () => {
  const outputSchema = { type: "object", properties: { action: { type: "string" } } };
  const parent = inOrder(use(spawn("Decide.", { outputSchema }), YIELD), say("DONE"));
  const { model } = await chatWith((call) => (isChild(call) ? say('{"action":"NO_REPLY"}') : parent()));

  expect(model.calls.at(-1).last).toContain('<child_result>\n{"action":"NO_REPLY"}');
});

test.each([
  ["thinking beside its yield", [{ ...say(THOUGHT), ...use(spawn("dig"), YIELD) }], [STARTED]],
  ["no text after its spawn", [use(spawn("dig")), say()], [STARTED]],
  ["words beside its spawn", [{ ...say("On it."), ...use(spawn("dig")) }, use(YIELD)], ["On it."]],
  ["NO_REPLY beside its yield", [{ ...say(THOUGHT, "NO_REPLY"), ...use(spawn("dig"), YIELD) }], []],
])("what a person first hears of a parent with %s", async (_, replies, first) => {
  const done = gate();
  const parent = inOrder(...replies, say("DONE"));
  const { tenant, model, write, server, texts } = await openChat("webhook", (call) =>
    isChild(call) ? say(done.opened, "FOUND") : parent(),
  );
  await write({ text: "go", direct: true });
  await until(() => model.calls.length > replies.length && server.messages.length === first.length);
  done.open();
  await server.shown("DONE");
  await tenant.expectAtRest();

  expect(texts()).toEqual([...first, "DONE"]);
});
