import { execFileSync } from "node:child_process";
import { DatabaseSync } from "node:sqlite";
import { expect, test, vi } from "vitest";
import { Actor } from "../../src/actor/actor.ts";
import { defineCell } from "../../src/actor/db.ts";
import { combine, defineMessage } from "../../src/actor/handlers.ts";
import { applyEnvelopes, ENVELOPE_VERSION } from "../../src/actor/receive.ts";
import { listSetAside } from "../../src/actor/set-aside.ts";
import { openStream } from "../../src/actor/stream.ts";
import { resolveSecretRef } from "../../src/cli/migrate/secret-refs.ts";
import { acpLimits } from "../../src/extensions/acp/limits.ts";
import { Reporter, reportToRequester } from "../../src/extensions/acp/progress.ts";
import { channelsLimits } from "../../src/extensions/channels/limits.ts";
import { postToChat } from "../../src/extensions/channels/post.ts";
import { finishRefusedBody } from "../../src/http/body.ts";
import { limits } from "../../src/limits/index.ts";
import { entriesToSummarise } from "../../src/objects/session/turn/compaction.ts";
import { Store } from "../../src/objects/workspace/store.ts";

// Limits that no quick request can reach, on a real object with SQLite in memory.

async function openObject(feature = [], more = {}) {
  const sqlite = new DatabaseSync(":memory:");
  const storage = { exec: (query, params) => sqlite.prepare(query).all(...params), transaction: (work) => work() };
  const actor = new Actor({ storage, now: () => 1, setAlarm() {}, log() {}, ...more }, combine(feature));
  await actor.enter({ tenant: "t.1", address: "session:s" }, 0);
  return Object.assign(actor, { tenant: {} });
}

test("a full workspace refuses one more byte, and can be tidied", async () => {
  const actor = await openObject();
  const store = new Store(actor, undefined, () => {});
  store.write("old", new Uint8Array(0));
  actor.db.transact(() => actor.db.set(defineCell("files.totals"), { entries: 1, bytes: limits.workspaceBytes }));
  expect(() => store.write("old", new Uint8Array(1))).toThrow(`at most ${limits.workspaceBytes} bytes`);
  store.remove("old");
  expect(store.find("old")).toBeUndefined();
});

test("a message whose handler keeps failing is set aside, and the one behind it goes on", async () => {
  const [failing, behind] = [vi.fn(() => JSON.parse("")), vi.fn()];
  const actor = await openObject([defineMessage("failing").handle(failing), defineMessage("behind").handle(behind)]);
  const envelope = (type, seq) => ({ v: ENVELOPE_VERSION, type, incarnation: 1, seq, body: "null" });
  for (let attempt = 0; attempt < limits.handlerFailures; attempt++) {
    expect(behind).not.toHaveBeenCalled();
    applyEnvelopes(actor, { tenant: "t.1", address: "session:other" }, [envelope("failing", 1), envelope("behind", 2)]);
  }
  expect(behind).toHaveBeenCalledOnce();
  expect(listSetAside(actor)).toMatchObject([{ slot: "message/failing" }]);
});

test("a message that nothing handles waits for a deploy, and is then set aside", async () => {
  let nowMs = 1;
  const behind = vi.fn();
  const actor = await openObject([defineMessage("behind").handle(behind)], { now: () => nowMs });
  const envelope = (type, seq) => ({ v: ENVELOPE_VERSION, type, incarnation: 1, seq, body: "null" });
  const resendFor = (ms) => {
    nowMs += ms;
    for (let attempt = 0; attempt < limits.handlerFailures; attempt++)
      applyEnvelopes(actor, { tenant: "t.1", address: "session:other" }, [envelope("new", 1), envelope("behind", 2)]);
  };
  resendFor(0);
  resendFor(limits.deployMs - 1);
  expect([behind.mock.calls, listSetAside(actor)]).toEqual([[], []]);
  resendFor(1);
  expect(behind).toHaveBeenCalledOnce();
  expect(listSetAside(actor)).toMatchObject([{ slot: "message/new" }]);
});

test("a reader that falls too far behind is disconnected", () => {
  const onClose = vi.fn();
  const stream = openStream({ after: () => () => {} }, "", onClose);
  for (let events = 0; events <= limits.streamBacklogEvents; events++) stream.write("event");
  expect(onClose).not.toHaveBeenCalled();
  stream.write("one too many");
  expect(onClose).toHaveBeenCalledOnce();
});

test("a button whose command a chat would not keep is refused", async () => {
  const [actor, route] = [await openObject(), { channel: "telegram", to: "1" }];
  const buttons = [{ label: "Yes", command: "x".repeat(channelsLimits.chatButtonCommandBytes + 1) }];
  expect(() => postToChat(actor, route, { text: "?", buttons })).toThrow("64 bytes");
});

test("an idle stream sends keep-alives", async () => {
  const after = vi.fn(() => () => {});
  const stream = openStream({ after }, "still here", () => {});
  const [[delayMs, beat]] = after.mock.calls;
  beat();
  stream.close();
  expect([delayMs, await new Response(stream.body).text()]).toEqual([limits.keepAliveMs, "still here"]);
});

test.each([
  ["many", limits.batchMessages + 1, 1, limits.batchMessages],
  ["long", 3, limits.batchChars / 2 - 2, 2],
  ["overlong", 2, limits.batchChars, 1],
])("%s messages are sent in several batches", async (_, count, chars, inFirst) => {
  const actor = await openObject();
  const { outbox } = actor.sender;
  actor.db.transact(() => {
    for (let n = 0; n < count; n++) outbox.add("session:other", "note", "x".repeat(chars), 1);
  });
  expect(outbox.next("session:other", 0)).toHaveLength(inFirst);
});

test.each([
  [limits.callHops - 1, 1],
  [limits.callHops, 0],
])("after %d calls in a chain an object makes %d more", async (hops, calls) => {
  const note = defineMessage("note");
  const deliver = vi.fn(() => new Promise(() => {}));
  const host = { deliver, waitUntil() {}, after: (delayMs, callback) => (delayMs > 0 ? () => {} : callback()) };
  const actor = await openObject([note.handle((actor) => actor.send("session:next", note, null))], host);
  const envelopes = [{ v: ENVELOPE_VERSION, type: "note", incarnation: 1, seq: 1, body: "null" }];
  await actor.receive(actor.self, { from: { tenant: "t.1", address: "session:other" }, hops, seen: {}, envelopes });
  await new Promise(setImmediate);
  expect(deliver).toHaveBeenCalledTimes(calls);
  expect(actor.sender.outbox.destinations()).toEqual(["session:next"]);
});

test("a prompt with too much of images is summarised, however few its tokens", () => {
  const context = (chars) => [
    { role: "user", parts: [{ type: "image", base64: "x".repeat(chars) }] },
    { role: "assistant", parts: [] },
    { role: "user", parts: [] },
  ];
  expect(entriesToSummarise(context(limits.contextChars), Infinity, true)).toBe(0);
  expect(entriesToSummarise(context(limits.contextChars + 1), Infinity, true)).toBe(2);
});

test("a refused body without an end is read only so far", async () => {
  const piece = new Uint8Array(2 ** 20);
  let bytes = 0;
  const pull = (controller) => {
    bytes += piece.length;
    controller.enqueue(piece);
  };
  const body = new ReadableStream({ pull }, { highWaterMark: 0 });
  await finishRefusedBody({ req: { raw: { body } }, res: { status: 401 } }, async () => {});
  expect(bytes).toBe(limits.refusedBodyBytes + piece.length);
});

// A program gets a thousandth of the time that is asked for.
vi.mock("node:child_process", async (load) => {
  const real = await load();
  const hurried = (command, args, { timeout }) => real.execFileSync(command, args, { timeout: timeout / 1000 });
  return { ...real, execFileSync: vi.fn(hurried) };
});

test("a program that gives no secret in its time is stopped", () => {
  const provider = { command: process.execPath, args: ["-e", "setTimeout(() => {}, 30_000)"] };
  const context = { document: { secrets: { providers: { default: provider } } }, variables: {}, runExec: true };
  expect(() => resolveSecretRef({ source: "exec", id: "key" }, context)).toThrow("ETIMEDOUT");
  expect(execFileSync.mock.lastCall[2].timeout).toBe(limits.secretProgramTimeoutMs);
});

test("a harness's progress is reported ever more rarely, and a long report keeps its end", () => {
  const [after, send] = [vi.fn(() => () => {}), vi.fn()];
  const run = { task: { spawn: { requesterSessionKey: "parent" } } };
  const session = {
    host: { after },
    tenant: { secrets: {}, granted: {} },
    db: { transact: (work) => work() },
    run,
    send,
  };
  const reporter = new Reporter(session, (text) => reportToRequester(session, text));
  const end = "x".repeat(acpLimits.harnessProgressChars);
  for (let n = 0; n < 12; n++) {
    reporter.add(`start${end}`);
    reporter.flush();
  }
  const pauses = after.mock.calls.map(([delayMs]) => delayMs);
  expect(pauses.slice(0, 2)).toEqual([acpLimits.harnessProgressMs, 2 * acpLimits.harnessProgressMs]);
  expect(pauses.slice(-2)).toEqual([acpLimits.harnessProgressMostMs, acpLimits.harnessProgressMostMs]);
  expect(send.mock.lastCall[2].text).toBe(`…${end}`);
});
