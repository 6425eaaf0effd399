import { expect } from "vitest";
import { TENANT } from "../../src/actor/address.ts";
import { defineCell } from "../../src/actor/db.ts";
import { NO_USAGE, textOf } from "../../src/api/entries.ts";
import { channelsLimits } from "../../src/extensions/channels/limits.ts";
import { limits } from "../../src/limits/index.ts";
import { append } from "../../src/objects/session/transcript.ts";
import { recordTask } from "../../src/objects/tenant/task-directory.ts";
import { treeEndpoint } from "../../src/objects/tenant/tree-stream.ts";
import { MAIN } from "../simulation/world/client.ts";
import { MINUTE, SECOND } from "../simulation/world/clock.ts";
import { isChild, timed } from "./timed.ts";

// Limits that leave out what is beyond them, and let the work go on.

const SEES_ALL = { tools: { sessions: { visibility: "agent" } } };

timed("a child's long result is cut, with the way to the rest", {}, async ({ world, spawn, play }) => {
  play((call) => ({ text: isChild(call) ? "ø".repeat(limits.resultChars + 1) : "OK" }));
  await spawn();
  await world.rest();
  const heard = world.provider.calls.at(-1).request.messages.map(textOf).join();
  expect(heard.match(/ø/g)).toHaveLength(limits.resultChars);
  expect(heard).toContain("read_more");
});

timed("sessions_list gives only so many rows, and so many messages of each", SEES_ALL, async ({ world, user }) => {
  for (let n = 0; n <= limits.listedSessions; n++) await user.say(`agent:main:${n}`, "hello");
  await world.rest();
  for (let n = 0; n <= limits.listedMessages / 2; n++) await user.say(MAIN, "hello");
  await world.rest();
  const { sessions, hasMore } = await user.invoke(MAIN, "sessions_list", { limit: 9999, messageLimit: 9999 });
  expect([sessions.length, hasMore]).toEqual([limits.listedSessions, true]);
  expect(sessions.find(({ key }) => key === MAIN).messages).toHaveLength(limits.listedMessages);
});

timed("sessions_history bounds its rows, each row and each block", {}, async ({ world, client, user }) => {
  await user.say(MAIN, "hello");
  await world.rest();
  const session = client.objectOf(MAIN).wake().actor;
  const add = (texts) => {
    const parts = texts.map((text) => ({ type: "text", text }));
    session.db.transact(() => append(session, { role: "user", source: { kind: "user" }, parts }));
  };
  const block = "x".repeat(limits.historyBlockChars);
  for (let n = 0; n < limits.historyRows; n++) add(["short"]);
  add([block]);
  add([`${block}x`]);
  add(Array(limits.historyRowBytes / block.length).fill(block));
  const { messages, droppedMessages } = await user.invoke(MAIN, "sessions_history", { sessionKey: MAIN, limit: 9999 });
  expect([messages.length, droppedMessages]).toEqual([limits.historyRows, true]);
  const last = messages.slice(-3).map(({ text }) => text);
  expect(last).toEqual([block, `${block}\n…(truncated)…`, expect.stringContaining("too large")]);
});

timed("a budget that leaves too little for output makes no call", {}, async ({ world, spawn }) => {
  const outputUnder = async (tokens) => {
    const { childSessionKey } = await spawn({ budget: { tokens } });
    await world.rest();
    return world.provider.calls.find((call) => call.sessionKey === childSessionKey)?.request.maxOutputTokens;
  };
  let [tooLittle, enough] = [1, 2 ** 16];
  while (enough - tooLittle > 1) {
    const tokens = Math.floor((tooLittle + enough) / 2);
    if (await outputUnder(tokens)) enough = tokens;
    else tooLittle = tokens;
  }
  expect(await outputUnder(enough)).toBe(limits.budgetOutputTokens);
});

timed(
  "a budgeted parent keeps back enough to read each child's result",
  { subagents: { maxSpawnDepth: 2 } },
  async (it) => {
    const tools = Array(2).fill(["sessions_spawn", { task: "dig", budget: { tokens: 10 ** 9 } }]);
    it.play((call) =>
      isChild(call) && !call.request.messages.some(({ role }) => role === "tool") ? { tools } : { text: "OK" },
    );
    const { childSessionKey } = await it.spawn({ budget: { tokens: 100_000 } });
    await it.world.rest();
    // Both are refused. The second no longer has to leave room for the result of the first.
    const [forTwo, forOne] = JSON.stringify(await it.user.transcript(childSessionKey)).match(
      /\d+(?= tokens left to give)/g,
    );
    expect(forOne - forTwo).toBe(limits.budgetResultTokens);
  },
);

timed("only the latest finished progress messages are remembered", { hasChat: true }, async (it) => {
  it.play((call) => {
    if (isChild(call)) return { text: "FOUND", takesMs: 10 * SECOND };
    const isAsked = textOf(call.request.messages.at(-1)).includes("please");
    return isAsked ? { tools: [["sessions_spawn", { task: "dig" }]] } : { text: "OK" };
  });
  for (let n = 0; n <= channelsLimits.progressMessages; n++) {
    await it.user.chat({ conversationId: "friend" }, "please");
    await it.world.pass(MINUTE);
  }
  const shown = it.world.servers.chat.filter(({ text }) => text?.includes("Finished"));
  expect(shown).toHaveLength(channelsLimits.progressMessages + 1);
  const { db } = it.client.objectOf(it.world.provider.calls[0].sessionKey).wake().actor;
  expect(db.get(defineCell("chat.progress"))).toHaveLength(channelsLimits.progressMessages);
});

/** Stores ended tasks of the main session's tree, and gives a way to stream that tree until the stream ends. */
function treeOf({ world }, tasks: number) {
  const object = world.network.objectAt({ tenant: "acme", address: TENANT });
  const { actor } = object.wake();
  actor.db.transact(() => {
    for (let n = 0; n < tasks; n++) {
      const keys = { sessionKey: `key-${n}`, sessionId: `id-${n}`, requesterSessionKey: MAIN, rootSessionKey: MAIN };
      const spawn = { runId: `run-${n}`, rootRunId: "top", createdAt: n, ...keys };
      recordTask(actor, { spawn, progress: { state: "ended", usage: NO_USAGE, lastProgressAt: n }, revision: 1 });
    }
  });
  return async (after = "") => {
    const request = new Request(`https://tenant${treeEndpoint.name}?rootSessionKey=${MAIN}&after=${after}`);
    const text = await world.finish(actor.dispatch(treeEndpoint.slot, request).text());
    return { text, tasks: text.match(/^event: task/gm)?.length ?? 0, id: /^id: (.*)/m.exec(text)[1] };
  };
}

timed("a tree's stream starts with the newest runs, and says that there are more", {}, async (it) => {
  const { text, tasks } = await treeOf(it, limits.treeRuns + 1)();
  expect(tasks).toBe(limits.treeRuns);
  expect([text.includes('"run-0"'), text.includes('"complete":false')]).toEqual([false, true]);
});

timed("a tree's stream ends, and can be resumed for a while", {}, async (it) => {
  const [stream, startedAtMs] = [treeOf(it, 1), it.now()];
  const { id } = await stream();
  expect(it.now() - startedAtMs).toBe(limits.treeStreamMs);
  await it.world.pass(limits.treeResumeMs);
  expect(await stream(id)).toMatchObject({ tasks: 0 });
  await it.world.pass(limits.treeResumeMs + 1);
  expect(await stream(id)).toMatchObject({ tasks: 1 });
});
