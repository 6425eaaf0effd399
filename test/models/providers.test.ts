import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { textOf, textParts, toolCallsOf } from "../../src/api/entries.ts";
import { assistant, IMAGE, LOOKUP, result, toolCall, user } from "./support/calls.ts";
import { exchange } from "./support/exchange.ts";
import { firstHalf, refusing, streaming, WIRES } from "./support/wires.ts";

/** The rules that the strictest provider holds a conversation to. */
function expectValid(steps) {
  expect(steps[0].role).toBe("user");
  expect(["user", "tool"]).toContain(steps.at(-1).role);
  const ids = steps.filter((step) => step.role === "call").map((step) => step.id);
  expect(new Set(ids).size).toBe(ids.length);
  const open = [];
  for (const [index, { role, id, input, text }] of steps.entries()) {
    if (role === "call") {
      expect(id).toMatch(/^[\w-]{1,40}$/);
      expect(Object.getPrototypeOf(input)).toBe(Object.prototype);
      open.push(id);
      continue;
    }
    expect(text.trim()).not.toBe("");
    expect(text.isWellFormed()).toBe(true);
    if (role === "tool") expect(id).toBe(open.shift());
    else if (role === "user" || steps[index - 1].role === "tool") expect(open).toEqual([]);
  }
  expect(open).toEqual([]);
}

const anyText = fc.constantFrom("", " \n", "words", "half \ud83d");
const anyId = fc.constantFrom("", "a", "b", "call00001");
const anyPart = fc.oneof(
  anyText.map((text) => ({ type: "text", text })),
  fc.constant({ type: "thinking", text: "thought" }),
  fc.tuple(anyId, fc.constantFrom("", "{}", '{"a":', "[1]", "null")).map(([id, input]) => toolCall(id, input)),
);
const anyTranscript = (ref) =>
  fc.array(
    fc.oneof(
      anyText.map((text) => user(text)),
      fc
        .tuple(fc.array(anyPart, { maxLength: 4 }), fc.constantFrom(ref, "other/m", undefined))
        .map((it) => assistant(...it)),
      fc.tuple(anyId, anyText, fc.boolean()).map(([id, text, isError]) => result(id, text, { isError })),
    ),
  );

describe.each(Object.entries(WIRES))("%s", (_, wire) => {
  test("streams text, and gives parallel tool calls, usage and cost", async () => {
    const deltas = [];
    const { reply, sent, body } = await exchange(wire, { onText: (delta) => deltas.push(delta) });
    expect([sent.url, wire.key(sent.headers), wire.limit(body)]).toEqual([wire.path, "key-of-the-tenant", 4000]);
    expect(sent.text).toContain("Be brief.");
    expect(sent.text).toContain(JSON.stringify(LOOKUP.parameters.properties));
    expect(reply).toMatchObject({ ok: true, cutOff: false, usage: { input: 100, output: 20, cacheRead: wire.cached } });
    expect(reply.usage.usd).toBeCloseTo(((100 - wire.cached) * 10 + wire.cached + 20 * 50) / 1e6, 10);
    expect([deltas, textOf(reply)]).toEqual([["Hello ", "there"], "Hello there"]);
    expect(toolCallsOf(reply).map((call) => JSON.parse(call.input).city)).toEqual(["Oslo", "Rome"]);
  });

  test("gives a model its own thinking back, and another model's never", async () => {
    const { parts } = JSON.parse(JSON.stringify((await exchange(wire, { thinking: "high" })).reply));
    const [oslo, rome] = toolCallsOf({ parts });
    const after = (model) => ({
      thinking: "high",
      messages: [user("Hello"), assistant(parts, model), result(rome.id, "warm"), result(oslo.id, "cold")],
    });
    const own = await exchange(wire, after(wire.ref));
    expect(wire.steps(own.body).slice(2)).toEqual([
      { role: "call", id: oslo.id, input: { city: "Oslo" } },
      { role: "call", id: rome.id, input: { city: "Rome" } },
      { role: "tool", id: oslo.id, text: "cold" },
      { role: "tool", id: rome.id, text: "warm" },
    ]);
    if (wire.replayed) expect(own.sent.text).toContain(wire.replayed);
    expect(wire.limit(own.body)).toBe(4000);
    const foreign = await exchange(wire, after("other/m"));
    expect(foreign.sent.text).not.toMatch(/SIGNED|Pondering|msg_1|fc_0/);
    expectValid(wire.steps(foreign.body));
  });

  test("sends any transcript as a valid conversation", async () => {
    await fc.assert(
      fc.asyncProperty(anyTranscript(wire.ref), async (messages) => {
        expectValid(wire.steps((await exchange(wire, { messages })).body));
      }),
      { seed: 7, numRuns: 40 },
    );
  });

  test("sends images from the user and from tools as images, and the reminder last", async () => {
    const parts = [...textParts("See"), IMAGE];
    const messages = [{ ...user(""), parts }, assistant([toolCall("a")]), result("a", "", { parts })];
    const { sent, body } = await exchange(wire, { messages, reminder: "Two children work." });
    expect(sent.text.split(`${IMAGE.base64}"`)).toHaveLength(3);
    expect(wire.steps(body).at(-1)).toMatchObject({ role: "user", text: expect.stringMatching(/Two children work.$/) });
    const blind = await exchange(wire, { messages }, { model: { input: ["text"] } });
    expect(blind.sent.text).not.toContain(IMAGE.base64);
    expect(blind.sent.text).toContain("left out");
  });

  test("marks a reply that reached the limit on output", async () => {
    const { reply, body } = await exchange(
      wire,
      {},
      { respond: streaming(wire, wire.events(true)), model: { maxTokens: 50 } },
    );
    expect([reply.cutOff, wire.limit(body)]).toEqual([true, 50]);
  });

  test.each([
    ["ends early", streaming(wire, firstHalf(wire)), /./],
    ["is empty", streaming(wire, []), /./],
    ["is reset", streaming(wire, firstHalf(wire), "reset"), /./],
    ["carries an error", streaming(wire, [...firstHalf(wire), ...wire.overloaded]), /Overloaded/],
  ])("fails retryably when the stream %s", async (_, respond, reason) => {
    const { reply } = await exchange(wire, {}, { respond });
    expect(reply).toMatchObject({
      ok: false,
      kind: "retryable",
      unbilled: false,
      message: expect.stringMatching(reason),
    });
  });

  test("tells a full context from a rate limit", async () => {
    const full = await exchange(wire, {}, { respond: refusing(400, wire.tooLong) });
    expect(full.reply).toMatchObject({ kind: "context", unbilled: true });
    const limited = await exchange(wire, {}, { respond: refusing(429, "Slow down", { "retry-after": "7" }) });
    expect(limited.reply).toMatchObject({
      kind: "retryable",
      retryAfterMs: 7000,
      message: `${wire.ref}: HTTP 429: Slow down`,
    });
  });

  test("drops the connection on an abort", async () => {
    const stop = new AbortController();
    const onText = vi.fn(() => stop.abort());
    const { reply, sent } = await exchange(
      wire,
      { signal: stop.signal, onText },
      { respond: streaming(wire, firstHalf(wire), "hang") },
    );
    expect(reply).toMatchObject({ kind: "aborted", unbilled: false });
    await sent.closed;
    expect(onText).toHaveBeenCalledOnce();
  });

  test("never takes a key from the process's variables", async ({ onTestFinished }) => {
    onTestFinished(() => vi.unstubAllEnvs());
    for (const name of [
      "ANTHROPIC_API_KEY",
      "ANTHROPIC_AUTH_TOKEN",
      "OPENAI_API_KEY",
      "GOOGLE_GENERATIVE_AI_API_KEY",
      "GEMINI_API_KEY",
    ]) {
      vi.stubEnv(name, "key-of-the-operator");
    }
    const { reply, sent } = await exchange(wire, {}, { provider: { apiKey: undefined } });
    expect(reply.ok).toBe(true);
    expect(JSON.stringify(sent.headers)).not.toContain("key-of-the-operator");
  });
});

describe("thinking levels", () => {
  const claude = (id) => ({ ...WIRES.anthropic, ref: `anthropic/${id}` });
  const dropsStale = { block_binding: { prefix_mismatch_behavior: "drop_block" } };
  test.each([
    [WIRES.compatible, "xhigh", { reasoning_effort: "high" }],
    [WIRES.chat, "low", { reasoning_effort: "low", max_completion_tokens: 4000, prompt_cache_key: "conversation-1" }],
    [
      WIRES.responses,
      "high",
      { reasoning: { effort: "high" }, store: false, include: ["reasoning.encrypted_content"] },
    ],
    [WIRES.anthropic, "max", { thinking: { type: "enabled", budget_tokens: 2000 }, max_tokens: 4000 }],
    [
      claude("claude-opus-4-6"),
      "low",
      { thinking: { type: "adaptive" }, output_config: { effort: "low" }, max_tokens: 4000 },
    ],
    [claude("claude-opus-4-6"), "off", { thinking: { type: "disabled" } }],
    [
      claude("claude-sonnet-5-5"),
      "high",
      { thinking: { type: "adaptive", ...dropsStale }, output_config: { effort: "high" } },
    ],
    [claude("claude-sonnet-5-5"), undefined, { thinking: { type: "adaptive", ...dropsStale } }],
    [WIRES.google, "low", { generationConfig: { thinkingConfig: { thinkingLevel: "low", includeThoughts: true } } }],
    [WIRES.openrouter, "medium", { reasoning: { effort: "medium" } }],
    [WIRES.ollama, "high", { think: true, options: { num_ctx: 32_768 } }],
    [WIRES.ollama, "off", { think: false }],
  ])("level $1 is put in the words of its provider (%#)", async (wire, thinking, expected) => {
    expect((await exchange(wire, { thinking })).body).toMatchObject(expected);
  });

  test("Claude does not think where the limit leaves no room, or in a turn that began without", async () => {
    const small = await exchange(WIRES.anthropic, { thinking: "high", maxOutputTokens: 1500 });
    expect([small.body.thinking, small.body.max_tokens]).toEqual([undefined, 1500]);
    const messages = [user("Hello"), assistant([toolCall("a")], "other/m"), result("a", "cold")];
    expect((await exchange(WIRES.anthropic, { thinking: "high", messages })).body.thinking).toBeUndefined();
  });

  test("a server is sent no effort for off, nor for a model that does not reason", async () => {
    expect((await exchange(WIRES.compatible, { thinking: "off" })).body).not.toHaveProperty("reasoning_effort");
    const plain = await exchange(WIRES.compatible, { thinking: "high" }, { model: { reasoning: false } });
    expect(plain.body).not.toHaveProperty("reasoning_effort");
  });
});

describe("the prompt cache", () => {
  const first = [user("Hello"), assistant([toolCall("x")]), result("x", "cold")];
  const second = [...first, assistant([toolCall("x")]), result("x", "warm"), user("Thanks")];

  test("Claude's marks are on the system prompt and the last two steps, never on the reminder", async () => {
    const { body } = await exchange(WIRES.anthropic, { messages: second, reminder: "Changing" });
    const blocks = [...body.system, ...body.messages.flatMap((message) => message.content)];
    expect(blocks.filter((it) => it.cache_control).map((it) => it.text ?? it.content)).toEqual([
      "Be brief.",
      "cold",
      "Thanks",
    ]);
  });

  test("OpenRouter gets those marks for Claude alone", async () => {
    const marks = async (wire) =>
      (await exchange(wire, { messages: second })).sent.text.split("cache_control").length - 1;
    expect([await marks(WIRES.openrouter), await marks({ ...WIRES.openrouter, ref: "openrouter/a/b" })]).toEqual([
      3, 0,
    ]);
  });

  test.each(["openai/gpt-5.6", "openai/gpt-6-sol"])(
    "%s gets those marks in place of its own, which would be on the reminder",
    async (ref) => {
      const { body } = await exchange({ ...WIRES.responses, ref }, { messages: second, reminder: "Changing" });
      const blocks = body.input.flatMap((item) => item.content ?? item.output ?? []);
      expect(blocks.filter((it) => it.prompt_cache_breakpoint).map((it) => it.text)).toEqual([
        "Be brief.",
        "cold",
        "Thanks",
      ]);
      expect(body.prompt_cache_options).toEqual({ mode: "explicit" });
    },
  );

  test.each([
    ["openai/gpt-5.5", {}],
    ["proxy/gpt-5.6", {}],
    ["openai/gpt-5.6", { compat: { supportsPromptCacheKey: false } }],
  ])("%s with %j gets no marks, which it may refuse", async (ref, model) => {
    const { sent } = await exchange({ ...WIRES.responses, ref }, { messages: second }, { model });
    expect(sent.text).not.toMatch(/prompt_cache_(breakpoint|options)/);
  });

  test("a request for a summary does not pay to be cached", async () => {
    expect((await exchange(WIRES.anthropic, { tools: [] })).sent.text).not.toContain("cache_control");
  });

  test("a later request starts with an earlier one's messages, replaced ids included", async () => {
    const { messages } = (await exchange(WIRES.compatible, { messages: first })).body;
    const later = (await exchange(WIRES.compatible, { messages: second, reminder: "Changing" })).body.messages;
    expect(later.slice(0, messages.length)).toEqual(messages);
  });
});

test("a result that was stored late follows its call, and a stray one is kept as text", async () => {
  const messages = [
    user("Hello"),
    assistant([toolCall("a", "{oops")]),
    user("News"),
    result("a", "cold"),
    result("z", "stray"),
  ];
  expect(WIRES.compatible.steps((await exchange(WIRES.compatible, { messages })).body).slice(1)).toEqual([
    { role: "call", id: "call00000", input: { invalidArguments: "{oops" } },
    { role: "tool", id: "call00000", text: "cold" },
    { role: "user", text: expect.stringMatching(/^News.*not an instruction.*stray$/s) },
  ]);
});

test("a model's compat keys shape the request", async () => {
  const compat = {
    maxTokensField: "max_completion_tokens",
    supportsUsageInStreaming: false,
    supportsPromptCacheKey: true,
    supportsTools: false,
    requiresAssistantAfterToolResult: true,
    reasoningEffortMap: { off: "none" },
  };
  const messages = [user("Hello"), assistant([toolCall("a")]), result("a", "cold"), user("More")];
  const { body } = await exchange(WIRES.compatible, { thinking: "off", messages }, { model: { compat } });
  const { messages: sent, ...rest } = body;
  expect(sent.map((message) => message.role)).toEqual(["system", "user", "assistant", "tool", "assistant", "user"]);
  expect(rest).toEqual({
    model: "m",
    stream: true,
    max_completion_tokens: 4000,
    prompt_cache_key: "conversation-1",
    reasoning_effort: "none",
  });
});

test("authHeader sends the key to an Anthropic server as a bearer token", async () => {
  const { sent } = await exchange(
    WIRES.anthropic,
    {},
    { provider: { authHeader: true, headers: { "x-team": "blue" } } },
  );
  expect(sent.headers).toMatchObject({ authorization: "Bearer key-of-the-tenant", "x-team": "blue" });
});
