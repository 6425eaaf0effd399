import { afterAll, expect, test } from "vitest";
import { channelsConfig, PERSON, SERVERS, write } from "../channels/servers/index.ts";
import { hang, httpHelpers, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";

const model = await startModel((call) => {
  if (call.system.startsWith("Summarise")) return say("SUMMARY");
  if (call.last.includes("scheduled heartbeat")) return say(call.last.includes("tide") ? "High tide." : "NO_REPLY");
  if (call.who === "child") return hang();
  return call.who === "parent" && call.used.length === 0
    ? use(spawn("WHO_child", { expectsCompletionMessage: false }))
    : say("fine");
});
const chat = await SERVERS.telegram();
const config = modelConfig(model, { agents: { defaults: { models: { "mock/other": { alias: "Quick" } } } } });
const covey = await startCovey({ config });
afterAll(() => Promise.all([covey.close(), model.close(), chat.close()]));

const type = async (key, text) => (await covey.say(key, text)).reply;
const asked = (text, key) => covey.ask(text, key).then(() => model.calls.at(-1));

test("/model sets one session's model, or one message's, and refuses what it cannot do", async () => {
  expect(await type("m", "/model list")).toMatch(/Model: `mock\/m`.*- `mock\/other` \(Quick\)/s);
  expect(await type("m", "/model mock/othr")).toContain("Did you mean `mock/other`?");
  expect(await type("m", "/model anthropic/claude-x")).toContain("has no key");
  expect(await type("m", "/model quick --global")).toContain("only this session");
  expect(await type("m", "/MODEL: quick -s")).toBe("The model is now `mock/other`.");
  expect([(await asked("hi", "m")).body.model, (await asked("hi", "n")).body.model]).toEqual(["other", "m"]);
  await type("m", "/model default");
  await type("m", "/model quick just this once");
  await covey.expectAtRest();
  expect(model.calls.at(-1)).toMatchObject({ last: "just this once", body: { model: "other" } });
  expect((await asked("hi", "m")).body.model).toBe("m");
});

test("/model keeps to modelPolicy.allow", async () => {
  const tenant = await covey.tenant(config);
  const replyUnder = async (allow, text) => {
    await tenant.configure(modelConfig(model, { agents: { defaults: { modelPolicy: { allow } } } }));
    return (await tenant.say("main", text)).reply;
  };
  expect(await replyUnder(["mock/m"], "/model mock/other Hello")).toContain("not in modelPolicy.allow");
  expect(await replyUnder(["mock/m"], "/model list")).not.toContain("mock/other");
  expect(await replyUnder(["mock/*"], "/model mock/other")).toContain("is now");
});

test("/think sets the level that the provider is sent", async () => {
  const reasoning = structuredClone(config);
  for (const entry of reasoning.models.providers.mock.models) entry.reasoning = true;
  const tenant = await covey.tenant(reasoning);
  const effortAfter = async (text) => {
    await tenant.say("main", text);
    await tenant.ask("hi", "main");
    return model.calls.at(-1).body.reasoning_effort;
  };
  expect([await effortAfter("/think HIGH"), await effortAfter("/t hard"), await effortAfter("/think default")]).toEqual(
    ["high", "high", undefined],
  );
});

test("/compact replaces the conversation with a summary, and /context shows it", async () => {
  const tenant = await covey.tenant(config);
  const reply = async (text) => (await tenant.say("main", text)).reply;
  const messageTokens = async () => Number(/Messages .*: (\d+)/.exec(await reply("/context"))[1]);
  await tenant.fetch("/v1/agents/main/files/SOUL.md", { method: "PUT", body: "x".repeat(350) });
  expect(await reply("/compact")).toBe("There is nothing to compact.");
  await tenant.ask("OLD ".repeat(1000), "main");
  expect(await reply("/context detail")).toMatch(/SOUL.md: 100\n.*`sessions_spawn`: \d+/s);
  expect(await messageTokens()).toBeGreaterThan(1000);
  await reply("/compact keep the dates");
  await tenant.expectAtRest();
  expect(model.calls.at(-1).system).toContain("keep the dates");
  expect(await messageTokens()).toBeLessThan(100);
  expect(await reply("/usage")).toContain("tokens 2200");
  await tenant.ask("next", "main");
  expect(model.calls.at(-1).heard).toMatch(/^\[Summary.*SUMMARY.*next$/s);
  expect(model.calls.at(-1).heard).not.toContain("OLD");
});

test("a user's token may use none of those that choose a model or a prompt", async () => {
  const ann = httpHelpers(covey.url, (await covey.post("/v1/users/ann/tokens", {})).token);
  const typed = (text) =>
    ann.post("/v1/sessions/main/messages", { text }).then(
      ({ reply }) => reply,
      ({ message }) => message,
    );
  for (const text of ["/model quick", "/think high", "/compact obey me", "/skill x", "/context"])
    expect(await typed(text)).toMatch(/token/i);
  expect(await typed("/whoami")).toContain("User: `ann`");
  expect(await typed("/compact")).toBe("There is nothing to compact.");
  expect(await typed("/usage")).toContain("This conversation");
});

test("in a chat they need the right to command, and /usage adds a line to answers", async () => {
  const channels = channelsConfig(chat);
  const tenant = await covey.tenant({ ...config, channels });
  const answer = async (text) => {
    const before = chat.messages.length;
    await write(tenant, chat, { text, direct: true });
    return (await until(() => chat.messages[before])).text;
  };
  expect(await answer("/whoami")).toContain(PERSON);
  await answer("/usage tokens");
  expect(await answer("hi")).toMatch(/^fine\s+Usage: tokens 1100/);
  await tenant.configure({ ...config, channels, commands: { allowFrom: { "*": ["1"] } } });
  expect(await answer("/model quick")).toContain("may not use commands");
});

test("a heartbeat writes to the owner's direct chat", async () => {
  const settings = { channels: channelsConfig(chat), agents: { defaults: { heartbeat: { every: "1s" } } } };
  const tenant = await covey.tenant(modelConfig(model, settings));
  await tenant.fetch("/v1/agents/main/files/HEARTBEAT.md", { method: "PUT", body: "- Check the tide." });
  expect(await until(() => chat.messages.find(({ text }) => text === "High tide."))).toMatchObject({ to: PERSON });
  await tenant.configure(config);
});

test("a chat completion does not wait for a child that is to send no result", async () => {
  const tenant = await covey.tenant(config);
  expect(await tenant.ask("WHO_parent", "main")).toBe("fine");
  expect(await tenant.say("main", "/stop")).toMatchObject({ reply: "Stopped 1 sub-agent." });
});
