import { expect, test } from "vitest";
import "../../src/extensions/channels/webhook/index.ts";
import { textOf } from "../../src/api/entries.ts";
import { channelsLimits } from "../../src/extensions/channels/limits.ts";
import { readMessage } from "../../src/extensions/channels/telegram/updates.ts";
import { MAIN } from "./world/client.ts";
import { SECOND } from "./world/clock.ts";
import { World } from "./world/world.ts";

// On the simulator's clock, since a busy machine could part any two messages by more than is waited for.

const ANN = { conversationId: "ann" };
const PASTE = Array.from({ length: 600 }, (_, index) => `word${String(index).padStart(6, "0")}`).join("");
const FORWARD = { forward_origin: { sender_user_name: "Eve" } };

async function start(world, inbound = {}) {
  const settings = { hasChat: true, session: { dmScope: "main" }, messages: { inbound } };
  const client = await world.addTenant("acme", settings);
  world.provider.script = () => ({ text: "Done." });
  let id = 0;
  return {
    client,
    write: (text, who = ANN) => world.finish(client.chat(who, text)),
    /** What Telegram's reader makes of an update comes in through the simulator's one chat. */
    async telegram(content) {
      const message = { message_id: ++id, chat: { id: 1, type: "private" }, from: { id: 1 }, ...content };
      const incoming = await readMessage(id, message, { id: 7, username: async () => "bot" });
      await world.finish(client.admit(incoming));
      return incoming;
    },
    async turns() {
      await world.calm();
      const said = world.provider.calls.at(-1)?.request.messages.filter(({ source }) => source?.kind === "user");
      return said?.map(({ parts }) => textOf({ parts: parts.filter(({ text }) => !text.startsWith("[Time")) })) ?? [];
    },
  };
}

test("a paste that Telegram cut is one turn, once, wherever a crash falls", async () => {
  let commit = 0;
  for (let left = -1; left < 0; commit++) {
    using world = new World(1);
    const { client, telegram, turns } = await start(world);
    left = commit;
    const first = await telegram({ text: PASTE.slice(0, 4096) });
    world.network.deploy();
    world.faults.strikes = (kind) => kind === "crash at a commit" && left-- === 0;
    await telegram({ text: PASTE.slice(4096) });
    await world.finish(client.admit(first));
    expect(await turns()).toEqual([PASTE]);
    expect(new Set(world.servers.chat.filter(({ text }) => text === "Done.").map(({ id }) => id)).size).toBe(1);
  }
  expect(commit).toBeGreaterThan(4);
});

test("a paste that was cut at a line keeps the break, and its rest is no command", async () => {
  using world = new World(1);
  const { telegram, turns } = await start(world);
  await telegram({ text: PASTE.slice(0, 2500) });
  await telegram({ text: "/new\nand more" });
  expect(await turns()).toEqual([`${PASTE.slice(0, 2500)}\n/new\nand more`]);
});

test("a long paste with no rest goes on alone, and what comes later is another turn", async () => {
  using world = new World(1);
  const { telegram, turns } = await start(world);
  await telegram({ text: PASTE.slice(0, 4096) });
  await world.pass(2 * SECOND);
  await telegram({ text: "And?" });
  expect(await turns()).toEqual([PASTE.slice(0, 4096), "And?"]);
});

test("a comment and its forwards are one turn, which says who wrote what", async () => {
  using world = new World(1);
  const { telegram, turns } = await start(world, { debounceMs: 300 });
  await telegram({ text: "Is this true?" });
  await telegram({ text: "/new", ...FORWARD });
  await world.pass(SECOND);
  await telegram({ text: "Second.", ...FORWARD });
  expect(await turns()).toEqual([expect.stringMatching(/^Is this true\?.*"Eve: \/new\\n\\nEve: Second\."/s)]);
});

test("debounceMs joins one person's texts, and not another's; byChannel wins", async () => {
  using world = new World(1);
  const { write, turns } = await start(world, { debounceMs: 0, byChannel: { webhook: 2000 } });
  await write("one");
  await world.pass(1.5 * SECOND);
  await write("two");
  await world.pass(0.5 * SECOND);
  await write("other", { conversationId: "bob" });
  await write("three");
  await world.pass(3 * SECOND);
  await write("later");
  expect(await turns()).toEqual(["other", "one\ntwo\nthree", "later"]);
});

test("a command waits for nothing, and a stop from the chat or the API drops what waited", async () => {
  using world = new World(1);
  const { client, write, turns } = await start(world, { debounceMs: 30_000 });
  await write("wrong");
  await write("/stop");
  await write("wrong again");
  await world.finish(client.say(MAIN, "/stop"));
  await write("right");
  await write("/status");
  await world.pass(5 * SECOND);
  expect(world.provider.calls).toHaveLength(1);
  expect(await turns()).toEqual(["right"]);
});

test("a person who never pauses is answered all the same", async () => {
  const { chatJoinedMessages, chatJoinMs } = channelsLimits;
  for (const [count, pauseMs, first] of [
    [chatJoinedMessages + 1, 1, chatJoinedMessages],
    [4, chatJoinMs * 0.4, 3],
  ]) {
    using world = new World(1);
    const { write, turns } = await start(world, { debounceMs: chatJoinMs });
    for (let index = 0; index < count; index++) await write("x").then(() => world.pass(pauseMs));
    expect((await turns()).map((text) => text.split("\n").length)).toEqual([first, 1]);
  }
});
