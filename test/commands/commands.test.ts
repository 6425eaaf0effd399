import * as fc from "fast-check";
import { afterAll, afterEach, expect, test } from "vitest";
import { firstWord, parseCommand } from "../../src/objects/session/commands/parse.ts";
import { resolveKey } from "../../src/objects/session/keys.ts";
import { Refusal } from "../../src/refusal.ts";
import { COMMANDS } from "../support/commands.ts";
import { configSchema } from "../support/config.ts";
import {
  delegate,
  gate,
  hang,
  modelConfig,
  say,
  spawn,
  startCovey,
  startModel,
  until,
  use,
  YIELD,
} from "../support/index.ts";

const model = await startModel(() => say("unscripted"));
const config = modelConfig(model, {
  agents: { defaults: { subagents: { maxSpawnDepth: 2, maxConcurrent: 2 } } },
  tools: { deny: ["exec"] },
});
const covey = await startCovey({ config });
afterEach(() => covey.expectAtRest());
afterAll(() => Promise.all([covey.close(), model.close()]));

const type = async (key, text) => (await covey.say(key, text)).reply;
const tasksOf = (key) => covey.list("/v1/tasks", { rootSessionKey: `agent:main:${key}` });

test("a command is read in any letter case, with extra spaces and a bot's name, and other text is left alone", async () => {
  const space = fc.stringMatching(/^[ \t\n\u00a0]{1,3}$/);
  await fc.assert(
    fc.property(
      fc.mixedCase(fc.constant("stop")),
      fc.constantFrom("", "@Covey_bot"),
      space,
      fc.string({ unit: "binary" }),
      (name, bot, gap, rest) => {
        expect(parseCommand(`${gap}/${name}${bot}${gap}${rest}${gap}`)).toEqual({ name: "stop", rest: rest.trim() });
        expect(firstWord(rest).join("").replace(/\s/g, "")).toBe(rest.replace(/\s/g, ""));
      },
    ),
    { seed: 1 },
  );
  expect(["/etc/hosts is long", "/", "stop", "//stop"].map(parseCommand)).toEqual(Array(4).fill(undefined));
});

test("any text gives a session key that stands for itself, or a refusal", async () => {
  const defaults = configSchema.parse({});
  await fc.assert(
    fc.property(
      fc.constantFrom("", "agent:", "agent:Main:", "cron:"),
      fc.string({ unit: "binary" }),
      (prefix, rest) => {
        try {
          const key = resolveKey(defaults, prefix + rest);
          expect(resolveKey(defaults, key, "other")).toBe(key);
        } catch (error) {
          if (!(error instanceof Refusal)) throw error;
        }
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});

test("every command of /help is answered without a model call", async () => {
  for (const [usage] of COMMANDS)
    expect(await type("helped", usage.split(/ [<[]|\|/)[0]), usage).toEqual(expect.any(String));
  expect(await type("helped", "/TOOLS@bot")).toMatch(/^Available: .*`read`[\s\S]*Removed by .*: `exec`/);
  expect(model.calls).toEqual([]);
});

test("/stop on an idle parent stops its working and its queued grandchildren, and wakes no model", async () => {
  model.script = (call) => {
    if (call.who === "gc") return hang();
    return delegate(
      call,
      call.who === "root" ? [spawn("WHO_mid")] : [spawn("WHO_gc"), spawn("WHO_gc"), spawn("WHO_gc")],
      ["never"],
    );
  };
  await covey.say("root", "WHO_root");
  await until(async () => model.of("gc").length === 2 && (await covey.get("/v1/sessions/root")).state === "idle");
  const before = model.of("root").length + model.of("mid").length;

  expect(await type("root", "/stop")).toBe("Stopped 1 sub-agent.");
  await covey.expectAtRest();
  expect(model.of("gc").every((call) => call.aborted)).toBe(true);
  expect((await tasksOf("root")).map(({ outcome }) => outcome)).toEqual(Array(4).fill("killed"));
  expect(model.of("root").length + model.of("mid").length).toBe(before);
});

test("/stop in a tool call leaves a transcript that the provider takes", async () => {
  model.script = (call) => {
    if (call.who === "deaf") return hang();
    return call.used.length
      ? say("valid")
      : use(spawn("WHO_deaf", { label: "deaf" }), ["sessions_send", { label: "deaf", message: "hi" }], YIELD);
  };
  await covey.say("cut", "WHO_cut");
  await until(async () => (await covey.get("/v1/sessions/cut")).lastSeq === 3);
  await type("cut", "/stop");

  expect(await covey.ask("go on", "cut")).toBe("valid");
});

test("/new gives a new id and an empty transcript, which no old result enters", async () => {
  model.script = (call) =>
    call.who === "oldc"
      ? hang()
      : call.who === "old"
        ? delegate(call, [spawn("WHO_oldc")], ["never"])
        : say(call.heard);
  await covey.say("renewed", "WHO_old");
  await until(() => model.of("oldc").length);
  const { sessionId } = await covey.get("/v1/sessions/renewed");
  await type("renewed", "/New");
  await covey.expectAtRest();

  expect((await covey.get("/v1/sessions/renewed")).sessionId).not.toBe(sessionId);
  expect(await covey.ask("fresh", "renewed")).toBe("fresh");
  expect(await type("renewed", "/subagents list")).toContain("no active or recent");
  expect(await (await covey.fetch(`/v1/sessions/${sessionId}/transcript`)).text()).toContain("WHO_old");
});

test("a person spawns, lists, steers, reads and messages a child", async () => {
  const held = gate();
  model.script = (call) => {
    if (call.who !== "hand" || call.heard.startsWith("[Internal")) return say("Reported.");
    return call.turns.length === 1
      ? held.opened.then(() => say("draft"))
      : say(call.last.includes("why?") ? "because" : `final: ${call.last}`);
  };
  const runId = /`(.+)`/.exec(
    await type("boss", "/subagents  SPAWN main WHO_hand —model mock/other --thinking=low"),
  )[1];
  await until(() => model.of("hand").length);

  expect(await type("boss", "/subagents")).toMatch(/^1\. WHO_hand: running/);
  expect(await type("boss", "/subagents steer #1 be brief")).toContain("next step");
  held.open();
  await covey.expectAtRest();
  expect(model.of("hand")[0].body.model).toBe("other");
  expect(await covey.messages("boss")).toMatchObject([{ text: "Reported." }]);
  expect(await type("boss", "/subagents log 1 2")).toBe("**steer**: be brief\n**assistant**: final: be brief");
  expect(await type("boss", `/subagents info ${runId}`)).toMatch(
    /State: completed successfully[\s\S]*Transcript: \/v1\/sessions\/[\s\S]*Cleanup: keep/,
  );
  expect(await type("boss", "/subagents steer last too late")).toContain("had ended");
  expect(await type("boss", "/subagents send last why?")).toBe("because");
  expect(await type("boss", "/subagents kill nobody")).toContain("No active or recent sub-agent matches");
});

test.each([
  ["a command", (key) => type(key, "/subagents kill all")],
  [
    "the API",
    async (key) => covey.post(`/v1/tasks/${(await until(async () => (await tasksOf(key))[0])).runId}/cancel`),
  ],
])("a parent that waits is told of a child that %s killed", async (how, kill) => {
  const key = how.replace(" ", "");
  model.script = (call) => (call.who === key ? delegate(call, [spawn(`WHO_${key}c`)], ["Status: stopped"]) : hang());
  const answer = covey.ask(`WHO_${key}`, key);
  await until(() => model.of(`${key}c`).length && model.of(key).length === 2);
  await kill(key);

  expect(await answer).toBe("DONE");
});

test("a model steers its child once and in order, and controls nobody else's", async () => {
  const held = gate();
  const steer = (message) => ["subagents", { action: "steer", target: "w", message }];
  model.script = async (call) => {
    if (call.who === "steered")
      return held.opened.then(() =>
        say(call.heard.includes("two") ? `heard ${call.heard.replaceAll("\n", " ").replace(/ +/g, " ")}` : "not yet"),
      );
    if (!call.used.length) return use(spawn("WHO_steered", { taskName: "w" }), steer("one"), steer("two"));
    if (!call.used.includes("sessions_yield")) {
      expect(
        (await covey.invoke("subagents", { action: "kill", target: JSON.parse(call.results[0]).runId }, "stranger"))
          .status,
      ).toBe("error");
      held.open();
    }
    return delegate(call, [], ["heard WHO_steered one two\n"]);
  };

  expect(await covey.ask("WHO_steerer")).toBe("DONE");
});

test("last is the latest of one step's spawns, whichever ended first", async () => {
  model.script = (call) => {
    if (call.who !== "pair") return call.who === "first" ? say("FIRST") : hang();
    return delegate(call, [spawn("WHO_first"), spawn("WHO_second", { label: "two\n9. lines" })], ["FIRST"]);
  };
  await covey.say("pair", "WHO_pair");
  await until(() => model.of("pair").at(-1)?.heard.includes("FIRST"));

  expect(await type("pair", "/subagents kill last")).toBe("Stopped two 9. lines.");
});

test("a command that is sent again while it waits reaches the child once, and its log shows no token", async () => {
  const held = gate();
  model.script = () => say("NO_REPLY");
  await type("again", "/subagents spawn main WHO_pinged");
  await covey.expectAtRest();
  const init = { json: { text: "/subagents send 1 ping!" }, headers: { "idempotency-key": "k" } };
  const send = async () => (await (await covey.fetch("/v1/sessions/again/messages", init)).json()).reply;
  model.script = () => held.opened.then(() => say("pong"));
  const first = send();
  await until(() => model.of("pinged").length === 2);

  expect(await send()).toContain("has not replied yet");
  held.open();
  expect(await first).toBe("pong");
  await covey.expectAtRest();
  expect(model.of("pinged")).toHaveLength(2);
  expect(await type("again", "/subagents log 1")).not.toMatch(/_SKIP|_REPLY/);
});
