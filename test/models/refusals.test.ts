import { describe, expect, test } from "vitest";
import { toolSchemas } from "../../scripts/tables/tool-schemas.ts";
import { textParts } from "../../src/api/entries.ts";
import { portableSchema } from "../../src/models/tool-schema.ts";
import { assistant, IMAGE, result, toolCall, user } from "./support/calls.ts";
import { exchange, server } from "./support/exchange.ts";
import { refusing, streaming, WIRES } from "./support/wires.ts";

/** A provider that refuses each request that holds `what`. */
const refusingAny = (wire, what, message) => (response) =>
  (server.requests.at(-1).text.includes(what) ? refusing(400, { error: { message } }) : streaming(wire))(response);

describe("tool schemas", () => {
  const union = {
    $schema: "http://json-schema.org/draft-07/schema#",
    oneOf: [
      { properties: { kind: { const: "list" }, default: { type: "array" } }, required: ["kind"] },
      { properties: { kind: { const: "one" }, shape: { default: { type: "array" } } } },
    ],
  };

  test.each(Object.entries(WIRES))("%s is sent a union as one object, and arrays with items", async (_, wire) => {
    const { sent } = await exchange(wire, { tools: [{ name: "odd", description: "From MCP.", parameters: union }] });
    const properties = {
      kind: { anyOf: [{ const: "list" }, { const: "one" }] },
      default: { type: "array", items: {} },
      shape: { default: { type: "array" } },
    };
    expect(sent.text).toContain(JSON.stringify({ type: "object", properties }));
  });

  test("the built-in tools need no change, and have names that every provider takes", () => {
    expect(toolSchemas.size).toBeGreaterThan(10);
    for (const [name, schema] of toolSchemas) {
      expect(name).toMatch(/^[a-z]\w{0,63}$/);
      expect(portableSchema(schema)).toEqual(schema);
    }
  });
});

test("OpenAI is not asked for a summary of the thinking, which it gives only to verified organizations", async () => {
  expect((await exchange(WIRES.responses, { thinking: "high" })).body.reasoning).toEqual({ effort: "high" });
});

test.each([[[IMAGE]], [[...textParts("One"), IMAGE, ...textParts("Two")]]])(
  "Gemini 2 gets one response for a call whose result has an image (%#)",
  async (parts) => {
    const messages = [user("Hello"), assistant([toolCall("a")]), result("a", "", { parts })];
    const { body } = await exchange({ ...WIRES.google, ref: "google/gemini-2.5-flash" }, { messages });
    expect(body.contents.at(-1).parts.filter((part) => part.functionResponse)).toHaveLength(1);
  },
);

test("a request that is larger than a minute's rate limit is shortened, not waited for", async () => {
  const message = "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 42389.";
  const { reply } = await exchange(WIRES.responses, {}, { respond: refusing(429, { error: { message } }) });
  expect(reply.kind).toBe("context");
});

describe("what a call can do without", () => {
  const wire = WIRES.anthropic;
  const HUGE = { ...IMAGE, base64: "SFVHRQ==" };
  const tooLarge = "At least one of the image dimensions exceed max allowed size: 8000 pixels";
  const showing = (earlier, later) => [
    { ...user(""), parts: [earlier] },
    assistant([toolCall("a")]),
    result("a", "", { parts: [later] }),
  ];

  test("an earlier image that is refused does not keep a new one from the model", async () => {
    const respond = refusingAny(wire, HUGE.base64, tooLarge);
    const { reply, sent } = await exchange(wire, { messages: showing(HUGE, IMAGE) }, { respond, requests: 2 });
    expect([reply.ok, sent.text.includes(IMAGE.base64)]).toEqual([true, true]);
  });

  test("a new image that is refused becomes a note", async () => {
    const respond = refusingAny(wire, HUGE.base64, tooLarge);
    const { reply, body } = await exchange(wire, { messages: showing(IMAGE, HUGE) }, { respond, requests: 3 });
    expect([reply.ok, wire.steps(body).at(-1).text]).toEqual([true, expect.stringContaining("left out")]);
  });

  test("a refusal that outlasts every concession is reported", async () => {
    const respond = refusing(400, "image, reasoning_content and reasoning_effort");
    const request = { messages: [...showing(IMAGE, HUGE), assistant(textParts("Hm"), wire.ref)], thinking: "low" };
    expect((await exchange(wire, request, { respond, requests: 4 })).reply.kind).toBe("final");
  });

  test("a refusal for another reason is not repeated, whatever the model is called", async () => {
    const named = { ...wire, ref: "anthropic/image-reader" };
    const { reply } = await exchange(named, { messages: showing(IMAGE, HUGE) }, { respond: refusing(401, "Bad key") });
    expect(reply.kind).toBe("final");
  });

  test.each([
    [
      WIRES.compatible,
      "for 'role:assistant' the following must be satisfied: property 'reasoning_content' is unsupported",
    ],
    [WIRES.anthropic, "messages.1.content.0: Invalid `signature` in `thinking` block"],
    [WIRES.responses, "The encrypted content for item rs_1 could not be verified."],
    [WIRES.google, "Corrupted thought signature."],
  ])("earlier thinking that is refused is left out: $1", async (wire, message) => {
    const { parts } = (await exchange(wire)).reply;
    const messages = [user("Hello"), assistant(parts, wire.ref)];
    const respond = refusingAny(wire, wire.replayed, message);
    expect((await exchange(wire, { messages }, { respond, requests: 2 })).reply.ok).toBe(true);
  });

  test.each([
    [WIRES.ollama, '"think"', '"llama3.1:8b" does not support thinking'],
    [WIRES.compatible, "reasoning_effort", "`reasoning_effort` is not supported with this model"],
  ])("a model that cannot think answers without: $2", async (wire, field, message) => {
    const respond = refusingAny(wire, field, message);
    expect((await exchange(wire, { thinking: "high" }, { respond, requests: 2 })).reply.ok).toBe(true);
  });
});

describe("a tool of an MCP server with an old or odd schema", () => {
  const properties = {
    $filter: { type: "string" },
    point: { type: "array", items: [{ type: "number", minimum: 0, exclusiveMinimum: true }], required: true },
    required: { $ref: "#/$defs/default" },
  };
  const parameters = { type: "object", properties, required: ["$filter"], $defs: { default: { type: "array" } } };
  const tools = [{ name: "odd", description: "From MCP.", parameters }];

  test.each(Object.entries(WIRES))("is taken by %s", async (_, wire) => {
    expect((await exchange(wire, { tools })).reply.ok).toBe(true);
  });

  test("keeps every parameter for Claude", async () => {
    expect((await exchange(WIRES.anthropic, { tools })).body.tools[0].input_schema).toEqual({
      type: "object",
      properties: {
        point: { type: "array", prefixItems: [{ type: "number", minimum: 0 }], items: {} },
        required: properties.required,
      },
      patternProperties: { "^\\$filter$": { type: "string" } },
      required: ["$filter"],
      $defs: { default: { type: "array", items: {} } },
    });
  });
});

test.each([
  ["claude-sonnet-5-5", { thinking: { type: "between_tools" } }],
  ["claude-haiku-5-5", { thinking: { type: "disabled" } }],
  ...["claude-sonnet-5-6", "claude-opus-5-5", "claude-opus-5-6", "claude-mythos-5"].map((id) => [
    id,
    { thinking: { type: "adaptive" }, output_config: { effort: "low" } },
  ]),
])("the level off is the least thinking that %s takes", async (id, expected) => {
  const { body } = await exchange({ ...WIRES.anthropic, ref: `anthropic/${id}` }, { thinking: "off" });
  expect(body).toMatchObject(expected);
});

test.each([WIRES.anthropic, WIRES.responses])("$ref is not sent the thinking that a reply ended in", async (wire) => {
  const [thought, text] = (await exchange(wire)).reply.parts;
  const messages = [user("Hello"), assistant([text, thought], wire.ref), user("Go on")];
  const { reply, sent } = await exchange(wire, { messages });
  expect([reply.ok, thought.type, sent.text.includes("SIGNED")]).toEqual([true, "thinking", false]);
});

describe("a 429", () => {
  const quota = (quotaId) => ({ status: "RESOURCE_EXHAUSTED", details: [{ violations: [{ quotaId }] }] });
  const monthly = { type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } };

  test.each([
    ["final", "anthropic", "You will regain access on the first of the month.", monthly],
    ["retryable", "anthropic", "This would exceed your rate limit.", { type: "rate_limit_error" }],
    ["final", "responses", "The project's limit is reached.", { code: "project_spend_limit_exceeded" }],
    ["final", "responses", "The approved limit is reached.", { code: "organization_usage_limit_exceeded" }],
    ["final", "responses", "No credits are left.", { code: "credit_balance_exhausted" }],
    ["retryable", "responses", "Rate limit reached.", { code: "rate_limit_exceeded" }],
    ["final", "google", "Your project has exceeded its monthly spending cap.", {}],
    ["final", "google", "Your prepayment credits are depleted.", {}],
    ["final", "google", "Check your billing details.", quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier")],
    ["retryable", "google", "Check your billing details.", quota("GenerateRequestsPerMinutePerProjectPerModel")],
    ["final", "openrouter", "Rate limit exceeded: free-models-per-day.", {}],
    ["retryable", "openrouter", "Rate limit exceeded: free-models-per-min.", {}],
    ["final", "ollama", "you have reached your weekly usage limit", {}],
  ])("is %s from %s, with its reason: %s", async (kind, name, message, fields) => {
    const { reply } = await exchange(WIRES[name], {}, { respond: refusing(429, { error: { message, ...fields } }) });
    expect(reply).toMatchObject({ kind, unbilled: true, message: `${WIRES[name].ref}: HTTP 429: ${message}` });
  });
});

test.each([
  ["openrouter_in_flight_budget", { kind: "retryable", isRateLimit: true, retryAfterMs: 5000 }],
  ["openrouter_credits", { kind: "final" }],
  ["openrouter_key_limit", { kind: "final" }],
])("OpenRouter's 402 from %s is %j", async (limit_source, expected) => {
  const error = { code: 402, message: "Not enough credit.", metadata: { limit_source } };
  const { reply } = await exchange(WIRES.openrouter, {}, { respond: refusing(402, { error }, { "retry-after": "5" }) });
  expect(reply).toMatchObject({ ...expected, message: `${WIRES.openrouter.ref}: HTTP 402: Not enough credit.` });
});

test.each([
  ["google", "OTHER", "retryable"],
  ["google", "MALFORMED_FUNCTION_CALL", "retryable"],
  ["google", "MALFORMED_RESPONSE", "retryable"],
  ["google", "UNEXPECTED_TOOL_CALL", "retryable"],
  ["google", "TOO_MANY_TOOL_CALLS", "retryable"],
  ["google", "MISSING_THOUGHT_SIGNATURE", "retryable"],
  ["google", "SAFETY", "final"],
  ["google", "LANGUAGE", "final"],
  ["google", "ESCALATION", "final"],
  ["google", "PUP_LIMITED_DISABLED", "final"],
  ["anthropic", "schema_enforcement_failed", "retryable"],
])("a reply that %s ends with %s is no answer, and is %s", async (name, reason, kind) => {
  const wire = WIRES[name];
  const events = wire.events(true).map((event) => event.replace(/max_tokens/i, reason));
  const { reply } = await exchange(wire, {}, { respond: streaming(wire, events) });
  expect(reply).toMatchObject({ ok: false, kind, message: expect.stringContaining(`(${reason})`) });
});

test("Ollama is told to refuse a prompt that does not fit, and its refusal counts as a full context", async () => {
  const error = "the prompt is longer than the context length currently available to the model";
  const { reply } = await exchange(WIRES.ollama, {}, { respond: refusingAny(WIRES.ollama, '"truncate":false', error) });
  expect(reply).toMatchObject({ ok: false, kind: "context" });
});
