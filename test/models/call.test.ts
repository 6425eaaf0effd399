import { afterAll, beforeEach, describe, expect, test, vi } from "vitest";
import { toolSchemas } from "../../scripts/tables/tool-schemas.ts";
import { textOf, toolCallsOf } from "../../src/api/entries.ts";
import { thinkingSchema } from "../../src/config/schema.ts";
import { limits } from "../../src/limits/index.ts";
import { resolveModel } from "../../src/models/catalog.ts";
import { defaultModelFor } from "../../src/models/defaults.ts";
import { askForTool } from "../../src/models/live-check.ts";
import { workersAi } from "../support/providers/others.ts";
import { judge } from "../support/providers/verdict.ts";
import { ask, assistant, IMAGE, result, tenantWith, user } from "./support/calls.ts";
import { startProvider } from "./support/provider.ts";
import { chatChunk, configFor, firstHalf, refusing, streaming, WIRES } from "./support/wires.ts";

const wire = WIRES.compatible;
const server = await startProvider(wire);
afterAll(() => server.close());
beforeEach(() => {
  server.wire = wire;
  server.requests = [];
  server.respond = streaming(wire);
});

const local = (provider, rest) => tenantWith(configFor(wire, server.url, provider), rest);
const sentKey = () => wire.key(server.requests.at(-1).headers);

function answeredBy(respond, provider = {}) {
  server.respond = respond;
  return ask(local(provider), "local/m");
}

describe("the catalog", () => {
  const providers = {
    listed: {
      baseUrl: "https://example.com",
      models: [
        { id: "org/a", contextWindow: 8000 },
        { id: "b", contextTokens: 500, maxTokens: 9 },
      ],
    },
    open: { baseUrl: "https://example.com" },
    anthropic: { models: [{ id: "priced", cost: { input: 3, output: 15 } }] },
  };
  const tenant = tenantWith({
    models: { providers },
    agents: { defaults: { models: { "listed/org/a": { alias: "Fast" } } } },
  });

  test.each([
    ["fast", { ref: "listed/org/a", provider: "listed", id: "org/a", contextWindow: 8000, maxTokens: 2000 }],
    ["b", { ref: "listed/b", contextWindow: 500, maxTokens: 9 }],
    ["open/anything", { id: "anything", payer: "tenant" }],
    ["anthropic/priced", { cost: { input: 3, output: 15 } }],
    ["anthropic/unlisted", { contextWindow: 200_000 }],
    ["openrouter/a/b", { provider: "openrouter", id: "a/b" }],
    ["demo/scripted", { provider: "demo" }],
  ])("knows %s", (name, expected) => expect(resolveModel(tenant, name)).toMatchObject(expected));

  test.each([
    "",
    "slow",
    "listed/c",
    "nobody/m",
    "openai/",
    "/m",
    "constructor/m",
    "__proto__/m",
    "demo/other",
    "workers-ai/m",
  ])("does not know '%s'", (name) => expect(resolveModel(tenant, name)).toBeUndefined());

  test("has no built-in provider under mode replace", () => {
    expect(resolveModel(tenantWith({ models: { mode: "replace" } }), "openai/gpt-5.6")).toBeUndefined();
  });

  test("picks the default model by the first key that is set", () => {
    expect(defaultModelFor(["OPENROUTER_API_KEY", "OPENAI_API_KEY"])).toMatch(/^openai\//);
    expect(defaultModelFor(["OLLAMA_API_KEY", "OTHER"])).toBe("demo/scripted");
  });
});

describe("credentials", () => {
  const own = (apiKey) => ({ profiles: { "local:default": { provider: "local", apiKey } } });
  const list = [
    { id: "boss", default: true, auth: own("${BOSS}") },
    { id: "owner", auth: own("key-of-owner") },
    { id: "heir", auth: { profiles: { other: { provider: "other", apiKey: "key-for-another" } } } },
    { id: "loner", auth: { inherit: false } },
    { id: "broke", auth: own("${UNSET}") },
  ];
  const tenant = tenantWith(
    { ...configFor(wire, server.url), agents: { list } },
    { secrets: { BOSS: "key-of-boss\n" } },
  );

  test("an agent uses its own key, else the default agent's, else the provider's", async () => {
    const agents = ["owner", "heir", "loner"];
    await Promise.all(agents.map((agentId) => ask(tenant, "local/m", { agentId, system: agentId })));
    const keys = server.requests.map(({ text, headers }) => [JSON.parse(text).messages[0].content, wire.key(headers)]);
    expect(Object.fromEntries(keys)).toEqual({
      owner: "key-of-owner",
      heir: "key-of-boss",
      loner: "key-of-the-tenant",
    });
  });

  test("a missing secret is a final failure that names it", async () => {
    const failure = (name) => ({
      kind: "final",
      unbilled: true,
      message: expect.stringContaining(`${name} is not set`),
    });
    expect(await ask(tenant, "local/m", { agentId: "broke" })).toMatchObject(failure("UNSET"));
    expect(await ask(tenant, "google/gemini-3.5-flash")).toMatchObject(failure("GEMINI_API_KEY"));
    expect(server.requests).toEqual([]);
  });

  test("a built-in provider's key is the tenant's secret of the usual name", async () => {
    const config = configFor(WIRES.openrouter, server.url, { apiKey: undefined });
    server.wire = WIRES.openrouter;
    await ask(tenantWith(config, { secrets: { OPENROUTER_API_KEY: "usual-key" } }), WIRES.openrouter.ref);
    expect(sentKey()).toBe("usual-key");
  });

  test("a key that the provider quotes back is hidden", async () => {
    const { message } = await answeredBy(refusing(401, { error: { message: "Wrong key: key-of-the-tenant" } }));
    expect(message).toBe("local/m: HTTP 401: Wrong key: [redacted]");
  });

  test("a tenant's provider at a private address is not called", async () => {
    const reply = await ask(local({}, { allowPrivateUrls: false }), "local/m");
    expect(reply).toMatchObject({ kind: "final", unbilled: true, message: expect.stringContaining("private address") });
    expect(server.requests).toEqual([]);
  });

  test("a tenant cannot change the address, key, price or models of a granted provider", async () => {
    const granted = {
      local: { baseUrl: server.url, apiKey: "operator-${X}", models: [{ id: "m", cost: { input: 100, output: 0 } }] },
    };
    const config = configFor(wire, `${server.url}/mine`, {
      headers: { "x-mine": "1" },
      models: [{ id: "m", cost: { input: 0, output: 0 } }, { id: "n" }],
    });
    const billed = tenantWith(
      { ...config, agents: { list } },
      { granted, secrets: { X: "filled" }, allowPrivateUrls: false },
    );
    expect(resolveModel(billed, "local/m").payer).toBe("operator");
    expect(resolveModel(billed, "local/n")).toBeUndefined();
    expect((await ask(billed, "local/m", { agentId: "owner" })).usage.usd).toBeCloseTo(0.01);
    expect([server.requests[0].url, sentKey(), server.requests[0].headers["x-mine"]]).toEqual([
      wire.path,
      "operator-${X}",
      undefined,
    ]);

    const grantedMeanwhile = await ask(billed, "local/m", { model: resolveModel(tenant, "local/m") });
    expect(grantedMeanwhile).toMatchObject({ kind: "final", unbilled: true });
  });
});

describe("failures", () => {
  test.each([
    [400, { error: { message: "Unknown parameter" } }, "final"],
    [403, "Forbidden", "final"],
    [404, "", "final"],
    [408, "", "retryable"],
    [413, "Too large", "context"],
    [429, { error: { message: "You exceeded your current quota", code: "insufficient_quota" } }, "final"],
    [429, { error: { message: "Too high an input token count in this minute" } }, "retryable"],
    [500, { error: { message: "the request exceeds the available context size" } }, "context"],
    [502, "<html>Bad gateway</html>", "retryable"],
    [529, "null", "retryable"],
  ])("HTTP %i with %j is %s, after one request", async (status, body, kind) => {
    expect(await answeredBy(refusing(status, body))).toMatchObject({
      kind,
      unbilled: true,
      message: expect.stringContaining(`HTTP ${status}`),
    });
    expect(server.requests).toHaveLength(1);
  });

  test.each([
    [{ "retry-after": "0.5" }, "", 500],
    [{ "retry-after": "9", "retry-after-ms": "20" }, "", 20],
    [{ "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" }, "", 0],
    [{ "retry-after": "99999999" }, "", limits.believedRetryAfterMs],
    [{ "retry-after": "soon" }, "", undefined],
    [{}, { error: { details: [{ retryDelay: "34s" }] } }, 34_000],
  ])("%j and %j ask for a wait of %s ms", async (headers, body, waitMs) => {
    expect((await answeredBy(refusing(429, body, headers))).retryAfterMs).toBe(waitMs);
  });

  test("an error without end is read only in part, and its reason is cut", async () => {
    const { message } = await answeredBy((response) =>
      response.writeHead(500).write("x".repeat(limits.modelErrorBytes + 1)),
    );
    expect(message.length).toBeLessThan(limits.modelErrorChars + 20);
    await server.requests[0].closed;
  });

  test.each([
    ["before its headers", () => {}],
    ["in the stream", streaming(wire, firstHalf(wire), "hang")],
  ])("a provider that stalls %s is dropped at its timeoutSeconds", async (_, respond) => {
    const reply = await answeredBy(respond, { timeoutSeconds: 0.2 });
    expect(reply).toMatchObject({ kind: "retryable", message: "local/m: The provider sent nothing for 0.2 s." });
    await Promise.all(server.requests.map((request) => request.closed));
  });

  test("a live check gives up on a model that is too slow", async ({ onTestFinished }) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
    onTestFinished(() => vi.useRealTimers());
    const asked = Promise.withResolvers();
    server.respond = asked.resolve;
    const provider = { baseUrl: server.url, timeoutSeconds: 86_400, models: [{ id: "m" }] };
    const tenant = tenantWith({ models: { providers: { slow: provider } } });
    const reply = askForTool({ model: resolveModel(tenant, "slow/m"), agentId: "main" }, { tenant });
    const response = await asked.promise;
    vi.advanceTimersByTime(limits.liveCheckMs);
    response.writeHead(500).end("It answered after all.");
    expect(await reply).toMatchObject({ ok: false, kind: "aborted" });
  });

  test("the limit on silence counts from the last event", async ({ onTestFinished }) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
    onTestFinished(() => vi.useRealTimers());
    let stream = null;
    server.respond = (response) => {
      stream = response;
      response.write(chatChunk({ content: "a" }));
    };
    const deltas = [];
    const onText = (delta) =>
      setImmediate(() => {
        vi.advanceTimersByTime(limits.modelSilenceMs - 1);
        if (deltas.push(delta) < 3) stream.write(chatChunk({ content: "a" }));
        else vi.advanceTimersByTime(1);
      });
    expect((await ask(local(), "local/m", { onText })).message).toContain("sent nothing for 300 s");
    expect(deltas).toHaveLength(3);
  });

  test.each([
    ["text", chatChunk({ content: "x".repeat(limits.modelReplyChars) }), "characters"],
    [
      "arguments",
      chatChunk({
        tool_calls: [{ index: 0, id: "a", function: { name: "f", arguments: "x".repeat(limits.modelReplyChars) } }],
      }),
      "characters",
    ],
    ["an unfinished event", `data: ${"x".repeat(limits.modelEventBytes + 200_000)}`, "bytes"],
  ])("too much of %s is a final failure that drops the connection", async (_, event, unit) => {
    const reply = await answeredBy(streaming(wire, [event], "hang"));
    expect(reply).toMatchObject({ kind: "final", unbilled: false, message: expect.stringContaining(unit) });
    await server.requests[0].closed;
  });

  test.each([
    ["a web page", refusing(200, "<html>", { "content-type": "text/html" }), {}, "baseUrl"],
    ["a content filter", streaming(wire, [chatChunk({}, "content_filter")]), {}, "refused to answer"],
    ["a provider without an address", undefined, { baseUrl: undefined }, "baseUrl cannot be used. It is not set"],
    ["a protocol that Covey lacks", undefined, { api: "bedrock-converse-stream" }, "does not speak"],
  ])("%s is a final failure that says so", async (_, respond, provider, reason) => {
    expect(await answeredBy(respond, provider)).toMatchObject({
      kind: "final",
      message: expect.stringContaining(reason),
    });
  });

  test("a connection that is closed without an answer can be retried", async () => {
    expect(await answeredBy((response) => response.destroy())).toMatchObject({ kind: "retryable" });
  });

  test("a call that was stopped beforehand is not sent", async () => {
    expect(await ask(local(), "local/m", { signal: AbortSignal.abort() })).toMatchObject({
      kind: "aborted",
      unbilled: true,
    });
    expect(server.requests).toEqual([]);
  });

  test("usage is estimated where the server reports none", async () => {
    const { usage } = await answeredBy(streaming(wire, [chatChunk({ content: "x".repeat(400) }, "stop")]));
    expect(usage.output).toBe(100);
    expect(usage.input).toBeGreaterThan(20);
    expect(usage.usd).toBeGreaterThan(0);
  });
});

describe("Workers AI", () => {
  const provider = { api: "workers-ai", models: [{ id: "@cf/org/m", cost: { input: 1, output: 1 } }] };
  const granted = tenantWith({}, { granted: { cf: provider } });
  const REF = "cf/@cf/org/m";
  const binding = (events) => ({
    run: vi.fn(async (_, inputs) => {
      judge(workersAi, { url: "", headers: {}, text: JSON.stringify(inputs) });
      return new Response(events.join("")).body;
    }),
  });

  test.each(thinkingSchema.options)("takes an image at the level %s", async (thinking) => {
    const messages = [{ ...user(""), parts: [IMAGE] }];
    expect((await ask(granted, REF, { messages, thinking }, binding(wire.events()))).ok).toBe(true);
  });

  test("gets each call with its result, under the id that it gave", async () => {
    const ai = binding(wire.events());
    const reply = await ask(granted, REF, {}, ai);
    expect([textOf(reply), reply.usage.input]).toEqual(["Hello there", 100]);
    const results = toolCallsOf(reply).map((call) => result(call.id, "cold"));
    await ask(granted, REF, { messages: [user("Hello"), assistant(reply.parts, REF), ...results] }, ai);
    const [id, body] = ai.run.mock.lastCall;
    expect([id, body.max_tokens]).toEqual(["@cf/org/m", 4000]);
    expect(wire.steps(body).flatMap((step) => step.id ?? [])).toEqual(["id_Oslo", "id_Rome", "id_Oslo", "id_Rome"]);
  });

  test("gets one type and a description for each parameter of every built-in tool", async () => {
    const ai = binding(wire.events());
    const tools = [...toolSchemas].map(([name, parameters]) => ({ name, description: name, parameters }));
    await ask(granted, REF, { tools }, ai);
    const sent = ai.run.mock.lastCall[1].tools.flatMap((tool) => Object.values(tool.function.parameters.properties));
    expect(new Set(sent.flatMap(({ type, description }) => [typeof type, typeof description]))).toEqual(
      new Set(["string"]),
    );
  });

  test("is not reached through a tenant's own provider", async () => {
    const ai = binding(wire.events());
    const reply = await ask(tenantWith({ models: { providers: { cf: provider } } }), REF, {}, ai);
    expect(reply).toMatchObject({ kind: "final", unbilled: true, message: expect.stringContaining("operator") });
    expect(ai.run).not.toHaveBeenCalled();
  });

  test.each([
    ["3040: Capacity temporarily exceeded", "retryable"],
    ["5007: No such model", "final"],
    ["5021: The estimated number of tokens exceeded this model context window limit", "context"],
  ])("its error '%s' is %s", async (message, kind) => {
    const reply = await ask(granted, REF, {}, { run: () => Promise.reject(new Error(message)) });
    expect(reply).toMatchObject({ kind, message: expect.stringContaining(message) });
  });

  test("a cut stream can be retried", async () => {
    expect(await ask(granted, REF, {}, binding(firstHalf(wire)))).toMatchObject({ kind: "retryable" });
  });

  test("an abort cancels its stream", async () => {
    const stop = new AbortController();
    const cancelled = Promise.withResolvers();
    const start = (stream) => stream.enqueue(new TextEncoder().encode('data: {"response":"Hi"}\n\n'));
    const ai = { run: async () => new ReadableStream({ start, cancel: cancelled.resolve }) };
    expect(await ask(granted, REF, { signal: stop.signal, onText: () => stop.abort() }, ai)).toMatchObject({
      kind: "aborted",
    });
    await cancelled.promise;
  });
});
