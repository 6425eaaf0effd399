import { expect } from "vitest";
import { textOf } from "../../src/api/entries.ts";
import { limits } from "../../src/limits/index.ts";
import { isChild, timed } from "../limits/timed.ts";
import { checkRest } from "./checks/rest.ts";
import { MAIN } from "./world/client.ts";
import { MINUTE, SECOND } from "./world/clock.ts";

const ANN = { conversationId: "ann" };
const OTHER = "agent:main:other";
const settings = {
  hasChat: true,
  progress: { enabled: false },
  session: { dmScope: "main" },
  subagents: { maxSpawnDepth: 2, maxConcurrent: 1 },
  tools: { sessions: { visibility: "agent" } },
};
const spawning = (task, more = {}) => ["sessions_spawn", { task, label: task, ...more }];
const stepOf = ({ request }) => request.messages.filter(({ role }) => role === "assistant").length;
const taskOf = ({ request }) => textOf(request.messages.find(({ source }) => source?.kind === "task") ?? { parts: [] });
const heardIn = ({ request }) =>
  request.messages
    .filter(({ role }) => role === "user")
    .map(textOf)
    .join("\n");
const resultsIn = ({ request }) =>
  request.messages.filter(({ role }) => role === "tool").map((it) => JSON.parse(textOf(it)));
const chatOf = (world) => world.servers.chat.filter(({ type }) => type === "message").map(({ text }) => text);
const callsOf = (world, key = MAIN) => world.provider.calls.filter(({ sessionKey }) => sessionKey === key);
const rest = (world) => world.calm().then(() => checkRest(world, []));

timed(
  "a child that is to send no result wakes nobody, and its result stays on its task",
  settings,
  async ({ world, user, play }) => {
    const steps = [
      { tools: [spawning("dig", { expectsCompletionMessage: false }), ["sessions_yield", {}]] },
      { text: "Started." },
    ];
    play((call) => (isChild(call) ? { text: "Gold.", takesMs: MINUTE } : steps[stepOf(call)]));
    await user.chat(ANN, "Go.");
    await rest(world);
    expect(callsOf(world)).toHaveLength(2);
    expect(resultsIn(callsOf(world)[1])[1].error).toContain("nothing to wait for");
    expect(chatOf(world)).toEqual(["Started."]);
    expect(await user.task((await user.tasks())[0].runId)).toMatchObject({ result: "Gold.", delivery: "dropped" });
  },
);

timed(
  "a sub-agent still outlasts such a child, and never hears its result",
  settings,
  async ({ world, user, spawn, play }) => {
    const steps = [
      { tools: [spawning("below", { expectsCompletionMessage: false })] },
      { text: "Early." },
      { text: "Late." },
    ];
    play((call) => (taskOf(call) === "dig" ? steps[stepOf(call)] : { text: "Gold.", takesMs: MINUTE }));
    const { runId, childSessionKey } = await spawn();
    await rest(world);
    const below = (await user.tasks()).find(({ task }) => task === "below");
    expect(await user.task(runId)).toMatchObject({
      outcome: "success",
      result: "Late.",
      endedAt: expect.toSatisfy((ms) => ms >= below.endedAt),
    });
    expect(heardIn(callsOf(world, childSessionKey).at(-1))).not.toContain("Gold.");
  },
);

timed(
  "a private result gets a turn that the chat does not see, and what that turn spawns is answered as usual",
  settings,
  async ({ world, user, play }) => {
    const steps = [
      { tools: [spawning("draft", { completionTarget: "parent" })] },
      { text: "On it.", takesMs: 10 * SECOND },
      { tools: [["message", { message: "A word." }], spawning("check")] },
      { text: "Thinking aloud." },
      { text: "Checked." },
    ];
    play((call) => (isChild(call) ? { text: "Gold.", takesMs: SECOND } : steps[stepOf(call)]));
    await user.chat(ANN, "Go.");
    await rest(world);
    expect(heardIn(callsOf(world)[2])).toContain("this turn is private");
    expect(chatOf(world)).toEqual(["On it.", "A word.", "Checked."]);
    expect((await user.tasks()).map(({ delivery }) => delivery)).toEqual(["answered", "answered"]);
  },
);

timed("completionTarget is refused beside what it cannot go with", settings, async ({ spawn }) => {
  for (const more of [{ thread: true }, { collect: true }, { runtime: "acp" }, { expectsCompletionMessage: false }])
    expect((await spawn({ completionTarget: "parent", ...more })).error).toContain("completionTarget does not go with");
});

timed(
  "wait gives its slot back, returns in the same turn, and leaves the result to come once",
  settings,
  async ({ world, user, spawn, play }) => {
    const steps = [
      { tools: [spawning("below"), ["subagents", { action: "wait", taskIds: ["below"] }]] },
      { text: "Done." },
    ];
    play((call) => (taskOf(call) === "dig" ? steps[stepOf(call)] : { text: "Gold.", takesMs: 5 * SECOND }));
    const { runId, childSessionKey } = await spawn();
    await rest(world);
    const [first, second] = callsOf(world, childSessionKey);
    expect(resultsIn(second)[1]).toMatchObject({
      reason: "completed",
      tasks: [{ label: "below", outcome: "success" }],
    });
    expect(second.startedAtMs - first.startedAtMs).toBeLessThan(10 * SECOND);
    expect(heardIn(second).match(/Gold\./g)).toHaveLength(1);
    expect((await user.task(runId)).result).toBe("Done.");
  },
);

timed(
  "wait is bounded in time and in tasks, and names what it cannot find",
  settings,
  async ({ user, spawn, play, now }) => {
    play(() => ({ text: "Gold.", takesMs: 10 * MINUTE }));
    const { runId } = await spawn();
    const wait = (args) => user.invoke(MAIN, "subagents", { action: "wait", taskIds: [runId], ...args });
    const startMs = now();
    expect(await wait({ timeoutSeconds: 0 })).toMatchObject({ reason: "timeout", tasks: [{ taskId: runId }] });
    expect(await wait({ taskIds: [runId, "nobody"] })).toMatchObject({
      reason: "unavailable",
      unavailable: ["nobody"],
    });
    expect((await wait({ timeoutSeconds: 3600 })).reason).toBe("timeout");
    expect(Math.round((now() - startMs) / (10 * SECOND))).toBe(limits.taskWaitMs / (10 * SECOND));
    expect((await wait({ taskIds: Array(limits.awaitedTasks + 1).fill(runId) })).error).toContain("taskIds");
  },
);

timed(
  "wait returns when a child needs an approval",
  { approvals: { tools: ["exec"] } },
  async ({ user, spawn, play }) => {
    play(() => ({ tools: [["exec", { command: "ls" }]], takesMs: 5 * SECOND }));
    await spawn();
    expect(await user.invoke(MAIN, "subagents", { action: "wait", target: "all" })).toMatchObject({
      reason: "attention",
    });
  },
);

timed(
  "notify starts no turn and prolongs none, and steer joins the one under way",
  settings,
  async ({ world, user, play }) => {
    const send = (mode, message) => user.invoke(OTHER, "sessions_send", { sessionKey: MAIN, mode, message });
    play(() => ({ text: "OK", takesMs: 10 * SECOND }));
    expect(await send("notify", "While idle.")).toMatchObject({ status: "accepted", targetDisposition: "queued" });
    expect((await send("steer", "Too early.")).error).toContain("no run under way");
    await user.say(MAIN, "One.");
    await world.pass(SECOND);
    await send("notify", "While busy.");
    await rest(world);
    expect(callsOf(world)).toHaveLength(1);

    const { runId } = await user.say(MAIN, "Two.");
    await world.pass(SECOND);
    expect(await send("steer", "Go left.")).toMatchObject({ status: "accepted", runId, targetDisposition: "steered" });
    await rest(world);
    expect(heardIn(callsOf(world).at(-1))).toMatch(/isUser=false\]\nWhile idle.*One.*While busy.*Two.*Go left/s);
    expect([callsOf(world).length, callsOf(world, OTHER).length]).toEqual([3, 0]);
  },
);

timed(
  "resume wakes a yielded child within its task, and only for its requester",
  settings,
  async ({ world, user, spawn, play }) => {
    const steps = [{ tools: [spawning("below"), ["sessions_yield", {}]] }, { text: "Noted." }, { text: "Done." }];
    play((call) => (taskOf(call) === "dig" ? steps[stepOf(call)] : { text: "Gold.", takesMs: MINUTE }));
    const { runId, childSessionKey: sessionKey } = await spawn();
    await world.pass(5 * SECOND);
    const resume = (from) =>
      user.invoke(from, "sessions_send", { sessionKey, mode: "resume", message: "Also silver." });
    expect((await resume(OTHER)).error).toContain("Only a sub-agent of yours");
    expect(await resume(MAIN)).toMatchObject({
      status: "accepted",
      mode: "resume",
      taskRunId: runId,
      completion: "task",
    });
    await world.pass(5 * MINUTE);
    expect(heardIn(callsOf(world, sessionKey)[1])).toContain("Also silver.");
    expect(await user.task(runId)).toMatchObject({ outcome: "success", delivery: "answered" });
    expect((await resume(MAIN)).status).toBe("error");
  },
);

timed("a result that comes during /compact is still answered", settings, async ({ world, user, play }) => {
  play((call) => {
    if (call.isSummary) return { text: "A summary.", takesMs: MINUTE };
    if (isChild(call)) return { text: "Gold.", takesMs: 30 * SECOND };
    return heardIn(call).includes("Gold.")
      ? { text: "Found." }
      : [{ tools: [spawning("dig")] }, { text: "On it." }][stepOf(call)];
  });
  await user.chat(ANN, "Go.");
  await world.pass(5 * SECOND);
  await user.chat(ANN, "/compact");
  await rest(world);
  expect(chatOf(world)).toEqual([
    "On it.",
    "Compacting the conversation.",
    expect.stringMatching(/^Compacted/),
    "Found.",
  ]);
});

timed("a fork that waits for its slot reads its task before a note", settings, async ({ world, user, play }) => {
  const steps = [
    { tools: [spawning("first")] },
    { tools: [spawning("second", { context: "fork" })], takesMs: 5 * SECOND },
    { tools: [["sessions_send", { label: "second", message: "A note.", mode: "notify" }]], takesMs: 5 * SECOND },
  ];
  play((call) => (isChild(call) ? { text: "Gold.", takesMs: MINUTE } : (steps[stepOf(call)] ?? { text: "Done." })));
  await user.chat(ANN, "Go.");
  await rest(world);
  const { request } = world.provider.calls.find((call) => taskOf(call) === "second");
  expect(request.messages.map(({ source }) => source?.kind).filter((it) => it === "task" || it === "session")).toEqual([
    "task",
    "session",
  ]);
});
