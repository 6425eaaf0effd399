import { describe, expect, test } from "vitest";
import { delegate, say, spawn, until, use } from "../support/index.ts";
import { startChats } from "./chat.ts";
import { CHANNELS, PERSON } from "./servers/index.ts";

const { openChat } = await startChats();

const WRITE = ["write", { path: "notes.txt", content: "**1 < 2** @everyone" }];
const writing = (call) => (call.used.length ? say(call.last.includes("not made") ? "REFUSED" : "WRITTEN") : use(WRITE));

/** The tool is called two levels below the chat. */
function nested(call) {
  if (call.who === "worker") return writing(call);
  const outcome = call.heard.match(/WRITTEN|REFUSED/)?.[0] ?? "nothing yet";
  return delegate(call, [spawn(call.who ? "WHO_worker" : "WHO_lead")], [outcome], outcome);
}

async function openDesk(channel, script, approvals = {}) {
  const config = {
    agents: { defaults: { subagents: { maxSpawnDepth: 2 } } },
    approvals: { tools: ["write"], approvers: { "*": [`${channel}:${PERSON}`] }, ...approvals },
    hooks: { enabled: true },
  };
  const chat = await openChat(channel, script, { config, settings: { allowFrom: ["*"], groupAllowFrom: ["*"] } });
  return { ...chat, asked: () => until(() => chat.server.messages.find(({ buttons }) => buttons.length)) };
}

describe.each(CHANNELS)("on %s", (channel) => {
  test("a grandchild's request comes to the thread of its tree, where only an approver's press decides", async () => {
    const { server, model, write, deliver, asked } = await openDesk(channel, nested);
    const threadId = server.newThread();
    await write({ text: "take notes", threadId });
    const request = await asked();
    expect(request).toMatchObject({ threadId, pingsCrowd: false, text: expect.stringMatching(/\*\*1 (<|&lt;) 2\*\*/) });
    const [approve] = request.buttons.map(({ command }) => command);

    await deliver(server.press(request, approve, "1002"));
    await server.shown("not among approvals.approvers");
    await write({ text: approve, direct: true });
    await server.shown("not asked for in this chat");
    expect(model.of("worker")).toHaveLength(1);

    await deliver(server.press(request, approve));
    expect(await server.shown("WRITTEN")).toMatchObject({ threadId });
    await until(() => request.buttons.length === 0);
    expect(request.text).toMatch(/notes\.txt.*Approved\.$/s);
    await deliver(server.press(request, approve));
    await server.shown("no longer open");
  });
});

test("in a WhatsApp group, which takes no buttons, the request names its commands", async () => {
  const { server, write } = await openDesk("whatsapp", writing);
  await write({ text: "take notes", mention: true });
  const request = await server.shown("/approve");
  expect(request).toMatchObject({ to: server.group, buttons: [] });
  await write({ text: request.text.match(/`(\/approve .+?)`/)[1] });
  await server.shown("WRITTEN");
});

test.each(["discord", "slack", "telegram"])(
  "on %s, a request that a hook sent to a user is theirs to deny",
  async (channel) => {
    const { server, tenant, write, asked } = await openDesk(channel, writing);
    await tenant.post("/hooks/agent", { message: "take notes", channel, to: `user:${PERSON}` });
    const request = await asked();
    await write({ text: request.buttons[1].command, direct: true });
    await server.shown("REFUSED");
    expect(request).toMatchObject({ buttons: [], text: expect.stringMatching(/Denied\.$/) });
  },
);

test("a request that expires, or whose run is stopped, says so and loses its buttons", async () => {
  const expiring = await openDesk("webhook", writing, { timeoutSeconds: 0.3 });
  await expiring.write({ text: "take notes" });
  expect(await expiring.server.shown("Nobody answered in time")).toMatchObject({ buttons: [] });

  const { server, write, asked } = await openDesk("webhook", writing);
  await write({ text: "take notes" });
  const request = await asked();
  await write({ text: "/stop" });
  expect(await server.shown("Its run has ended")).toMatchObject({ id: request.id, buttons: [] });
});
