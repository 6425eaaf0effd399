import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test } from "vitest";
import { ConfiguredActor } from "../../src/actor/configured-actor.ts";
import { combine } from "../../src/actor/handlers.ts";
import { requireAccount } from "../../src/extensions/channels/accounts.ts";
import { posting } from "../../src/extensions/channels/delivery.ts";
import { connect } from "../../src/extensions/channels/discord/connection.ts";
import { change } from "../../src/extensions/channels/discord/gateway-state.ts";
import { channelsLimits } from "../../src/extensions/channels/limits.ts";
import { postFailed, postToChat } from "../../src/extensions/channels/post.ts";
import { threadName } from "../../src/extensions/channels/threads/settings.ts";
import { configSchema } from "../support/config.ts";
import { channelsConfig, SERVERS } from "./servers/index.ts";

/** A real object on SQLite in memory, with a clock that the test moves. */
async function startPoster() {
  const server = await SERVERS.discord();
  onTestFinished(server.close);
  const config = configSchema.parse({ channels: channelsConfig(server) });
  const snapshot = { uid: "t.1", revision: 1, config, secrets: {}, granted: {}, allowPrivateUrls: true };
  const [db, clock, work, failures] = [new DatabaseSync(":memory:"), { nowMs: Date.now() }, [], []];
  const host = {
    now: () => clock.nowMs,
    random: () => 0,
    shared: new Map(),
    call: async () => ({ ok: true, value: snapshot }),
    storage: { exec: (query, params) => db.prepare(query).all(...params), transaction: (run) => run() },
    waitUntil: (promise) => work.push(promise),
    after: () => () => {},
    setAlarm() {},
    log() {},
  };
  const actor = new ConfiguredActor(
    host,
    combine(posting, [postFailed.handle((_, { error }) => failures.push(error))]),
  );
  await actor.enter({ tenant: snapshot.uid, address: "session:s" }, 0);
  const settled = async () => {
    while (work.length) await work.pop();
  };
  return {
    server,
    actor,
    failures,
    post(post) {
      postToChat(actor, { channel: "discord", to: server.group }, post);
      return settled();
    },
    after(delayMs: number) {
      clock.nowMs += delayMs;
      void actor.alarm();
      return settled();
    },
  };
}

test("a post replaces the one with its edit key, as long as that is remembered", async () => {
  const { server, post } = await startPoster();
  await post({ text: "1 of 2", editKey: "progress" });
  await post({ text: "2 of 2", editKey: "progress" });
  expect(server.messages).toMatchObject([{ text: "2 of 2" }]);
  for (let index = 0; index < channelsLimits.chatEditableMessages; index++)
    await post({ text: "other", editKey: `${index}` });
  await post({ text: "anew", editKey: "progress" });
  expect([server.messages[0].text, server.messages.at(-1).text]).toEqual(["2 of 2", "anew"]);
});

test("a long post is replaced whole, and its buttons go", async () => {
  const { server, post } = await startPoster();
  const [a, b] = ["a", "b"].map((letter) => letter.repeat(1500));
  await post({ text: `${a}\n\n${b}`, editKey: "k", buttons: [{ label: "Yes", command: "/yes" }] });
  expect(server.messages).toMatchObject([
    { text: a, buttons: [] },
    { text: b, buttons: [{ label: "Yes" }] },
  ]);
  await post({ text: "short", editKey: "k" });
  expect(server.messages).toMatchObject([{ text: "short" }, { text: "…", buttons: [] }]);
});

test("an outage is tried again until its limit, and then frees the messages behind it", async () => {
  const { server, post, after, failures } = await startPoster();
  server.faults.push("outage", "outage", "outage");
  await post({ text: "first" });
  await post({ text: "second" });
  await after(channelsLimits.chatBackoffMs);
  expect([server.attemptsAtMs.length, failures]).toEqual([2, []]);
  await after(channelsLimits.chatDeliveryMs);
  expect(failures).toEqual(["Discord answered 503"]);
  expect(server.messages).toMatchObject([{ text: "second" }]);
});

test("too many buttons, or too long a command, are refused before anything is stored", async () => {
  const { post } = await startPoster();
  const button = { label: "Yes", command: "/yes" };
  expect(() => post({ text: "?", buttons: Array(channelsLimits.chatButtons + 1).fill(button) })).toThrow("buttons");
  expect(() => post({ text: "?", buttons: [{ ...button, command: "é".repeat(33) }] })).toThrow("64 bytes");
});

test("a Gateway that has used up the day's sessions waits instead of identifying", async () => {
  const { server, actor } = await startPoster();
  change(actor, { identifiedAtMs: Array(channelsLimits.gatewayIdentifiesPerDay).fill(actor.host.now()) });
  const connecting = connect(actor, requireAccount(actor.config, { channel: "discord" }), () => {});
  await expect(connecting).rejects.toMatchObject({ permanent: false, retryAfterMs: 86_400_000 });
  expect(server.gateway.identifies).toEqual([]);
});

test("a thread's name is one short line", () => {
  expect(threadName(`a\nb ${"c".repeat(200)}`)).toBe(`a b ${"c".repeat(channelsLimits.threadNameChars - 4)}`);
});
