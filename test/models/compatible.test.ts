import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { textOf, toolCallsOf } from "../../src/api/entries.ts";
import { readChat } from "../../src/models/apis/chat-stream.ts";
import { visibleText } from "../../src/text/tokens.ts";
import { startServer } from "../net/server.ts";
import { ask, assistant, result, tenantWith, user } from "./support/calls.ts";
import { chatChunk, configFor, streaming, WIRES } from "./support/wires.ts";

// Ways in which servers bend OpenAI's protocol. The streams are written for this test, and are not recordings.

const wire = WIRES.compatible;
const server = await startServer();
afterAll(() => server.close());

const DONE = "data: [DONE]\n\n";
const event = (json) => `data: ${JSON.stringify(json)}\n\n`;
const piece = (index, id, name, input) => ({ index, id, function: { name, arguments: input } });
const calling = (pieces) => pieces.map((it) => chatChunk({ tool_calls: [it] }));
const HI = chatChunk({ content: "Hi" });
const STOP = chatChunk({}, "stop");
const [OSLO, ROME] = ['{"city":"Oslo"}', '{"city":"Rome"}'];
const [HEAD, TAIL] = ['{"city":', '"Oslo"}'];
const _ = undefined;

function replyTo(events, request = {}, then = "end") {
  server.respond = streaming(wire, events, then);
  return ask(tenantWith(configFor(wire, server.url)), wire.ref, request);
}

describe("tool calls", () => {
  // biome-ignore format: a table
  test.each([
    ["no index", [piece(_, "a", "f", OSLO), piece(_, "b", "f", ROME)], [OSLO, ROME]],
    ["no index, in pieces", [piece(_, "a", "f", ""), piece(_, _, _, OSLO), piece(_, "b", "f", ""), piece(_, _, _, ROME)], [OSLO, ROME]],
    ["no index, and interleaved", [piece(_, "a", "f", ""), piece(_, "b", "f", ""), piece(_, "a", _, OSLO), piece(_, "b", _, ROME)], [OSLO, ROME]],
    ["index 0 for all", [piece(0, "a", "f", OSLO), piece(0, "b", "f", ""), piece(0, _, _, ROME)], [OSLO, ROME]],
    ["an index that starts at 1", [piece(1, "a", "f", HEAD), piece(1, _, _, TAIL)], [OSLO]],
    ["an index that rises with each piece", [piece(0, "a", "f", ""), piece(1, _, _, HEAD), piece(2, _, _, TAIL)], [OSLO]],
    ["a second call that starts at index 0 and goes on at 1", [piece(0, "a", "f", ROME), piece(0, "b", "f", HEAD), piece(1, _, _, TAIL)], [ROME, OSLO]],
    ["the id and the name in separate pieces", [piece(0, "a", _, _), piece(0, _, "f", _), piece(0, null, null, OSLO)], [OSLO]],
    ["no ids", [piece(0, _, "f", OSLO), piece(1, null, "f", ROME)], [OSLO, ROME]],
    ["neither ids nor indexes, twice the same", [piece(_, "", "f", OSLO), piece(_, "", "f", OSLO)], [OSLO, OSLO]],
    ["one id for all", [piece(0, "a", "f", OSLO), piece(1, "a", "f", OSLO)], [OSLO, OSLO]],
    ["one id and one index for all", [piece(0, "a", "f", OSLO), piece(0, "a", "f", ROME)], [OSLO, ROME]],
    ["a new id for each piece", [piece(0, "a", "f", ""), piece(0, "b", "f", HEAD), piece(0, "c", "", TAIL)], [OSLO]],
    ["the name in each piece", [piece(0, "a", "f", HEAD), piece(0, "a", "f", TAIL), piece(0, "a", "f", "")], [OSLO]],
    ["the name after the arguments", [piece(0, "a", _, HEAD), piece(0, _, "f", TAIL)], [OSLO]],
    ["a piece without a function", [{ index: 0, id: "a" }, piece(0, _, "f", OSLO), { index: 0 }], [OSLO]],
    ["an empty call after the last", [piece(0, "a", "f", OSLO), piece(1, "", "", "")], [OSLO]],
    ["arguments as an object", [piece(0, "a", "f", { city: "Oslo" })], [OSLO]],
    ["arguments encoded twice", [piece(0, "a", "f", JSON.stringify(OSLO))], [OSLO]],
    ["empty arguments", [piece(0, "a", "f", ""), piece(1, "b", "f", null), piece(2, "c", "f", "null")], ["", "", ""]],
    ["{} before the arguments", [piece(0, "a", "f", "{}"), piece(0, _, _, HEAD), piece(0, _, _, TAIL)], [OSLO]],
    ["{} after the arguments", [piece(0, "a", "f", OSLO), piece(0, _, _, "{}")], [OSLO]],
    ["the whole call again at the end", [piece(0, "a", "f", HEAD), piece(0, _, _, ` ${TAIL}`), piece(0, "a", "f", OSLO)], [OSLO]],
    ["all the arguments so far in each piece", [piece(0, "a", "f", "{"), piece(0, _, _, HEAD), piece(0, _, _, OSLO)], [OSLO]],
    ["all the arguments in the second piece", [piece(0, "a", "f", HEAD), piece(0, _, _, OSLO)], [OSLO]],
    ["a piece that only looks like a fresh start", [piece(0, "a", "f", HEAD), piece(0, _, _, `${OSLO}}`)], [`${HEAD}${OSLO}}`]],
  ])("are read with %s", async (_name, pieces, inputs) => {
    const calls = toolCallsOf(await replyTo([...calling(pieces), chatChunk({}, "tool_calls"), DONE]));
    expect(calls.map(({ name, input }) => [name, input])).toEqual(inputs.map((input) => ["f", input]));
    expect(new Set(calls.map(({ id }) => id).filter(Boolean)).size).toBe(inputs.length);
  });

  test("are read from the older function_call", async () => {
    const pieces = [{ name: "f", arguments: HEAD }, { arguments: TAIL }].map((it) => chatChunk({ function_call: it }));
    expect(toolCallsOf(await replyTo([...pieces, STOP]))).toMatchObject([{ name: "f", input: OSLO }]);
  });

  test("keep Gemini's signature, which goes back with them", async () => {
    const signed = { ...piece(_, "a", "f", OSLO), extra_content: { google: { thought_signature: "SIGNED" } } };
    const { parts } = await replyTo([...calling([signed]), STOP]);
    await replyTo([HI, STOP], { messages: [user("Hello"), assistant(parts, wire.ref), result("a", "cold")] });
    expect(server.requests.at(-1).text).toContain('"thought_signature":"SIGNED"');
  });

  test("of a server that keeps to the protocol arrive as they were sent, wherever they are cut", async () => {
    const key = fc.constantFrom("a", "{", '}"\\');
    const { object } = fc.letrec((tie) => ({
      object: fc.dictionary(
        key,
        fc.oneof({ maxDepth: 3 }, key, tie("object"), fc.array(tie("object"), { maxLength: 2 })),
        { maxKeys: 2 },
      ),
    }));
    const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
    const property = fc.asyncProperty(fc.array(object, { maxLength: 3 }), sizes, async (objects, cuts) => {
      const inputs = objects.map((it) => JSON.stringify(it));
      const pieces = inputs.flatMap((input, index) => {
        const own = [piece(index, `id${index}`, "f", "")];
        for (let rest = input; rest; ) {
          const size = cuts[own.length % cuts.length];
          own.push(piece(index, _, _, rest.slice(0, size)));
          rest = rest.slice(size);
        }
        return own;
      });
      const events = await Array.fromAsync(readChat(new Response([...calling(pieces), STOP].join("")).body, 4000));
      expect(events.filter(({ type }) => type === "tool-call").map(({ input }) => input)).toEqual(inputs);
    });
    await fc.assert(property, { seed: 1, numRuns: 200, examples: [[[{ a: { a: { a: "a" } } }], [5]]] });
  });
});

describe("the end of a reply", () => {
  const call = calling([piece(0, "a", "f", OSLO)]);
  const halfCall = calling([piece(0, "a", "f", HEAD)]);
  const whole = { choices: [{ message: { content: "Hi" }, finish_reason: "stop" }] };

  test.each([
    ["[DONE] without a reason", [HI, DONE]],
    ["a reason without [DONE] or a blank line", [HI, STOP.trim()]],
    ["a reason of the server's own", [HI, chatChunk({}, "eos_token")]],
    ["tool_calls with no call", [HI, chatChunk({ tool_calls: [] }, "tool_calls")]],
    ["stop on every chunk", [chatChunk({ content: "H" }, "stop"), chatChunk({ content: "i" }, "stop")]],
    ["chunks without choices", [event({ choices: null }), HI, event({ error: null }), STOP]],
    ["any role", [chatChunk({ role: "model", content: "Hi", refusal: false }), STOP]],
    ["pings", [": wait\n\n", "event: ping\ndata: 12:00\n\n", HI, "data:\n\n", STOP]],
    ["Windows line ends", [HI, STOP].map((it) => it.replaceAll("\n", "\r\n"))],
    ["the whole message again", [HI, event(whole)]],
    ["one JSON answer in place of a stream", [JSON.stringify(whole, null, 2)]],
  ])("is whole with %s", async (_name, events) => {
    expect(await replyTo(events)).toMatchObject({ ok: true, cutOff: false, parts: [{ type: "text", text: "Hi" }] });
  });

  test("is at [DONE], though the server keeps the connection open", async () => {
    expect(textOf(await replyTo([HI, STOP, DONE], {}, "hang"))).toBe("Hi");
    await server.requests.at(-1).closed;
  });

  test.each([
    ["stop", [STOP]],
    ["no reason", [DONE]],
  ])("keeps a tool call that ends with %s", async (_name, end) => {
    expect(toolCallsOf(await replyTo([...call, ...end]))).toMatchObject([{ id: "a", input: OSLO }]);
  });

  test.each([
    ["max_tokens", [HI, chatChunk({}, "max_tokens")]],
    ["length, and then stop", [HI, chatChunk({}, "length"), STOP]],
    [
      "tool_calls at the limit",
      [...halfCall, chatChunk({}, "tool_calls"), event({ usage: { completion_tokens: 4000 } })],
    ],
  ])("is cut off with %s", async (_name, events) => expect((await replyTo(events)).cutOff).toBe(true));

  // biome-ignore format: a table
  test.each([
    ["an empty reason, and no more", [chatChunk({ content: "Hi" }, "")], "retryable", "ended before"],
    ["[DONE] alone", [DONE], "retryable", "ended before"],
    ["[DONE] in the middle of a call", [...halfCall, DONE], "retryable", "ended before"],
    ["a call without a name", [...calling([piece(0, "a", _, OSLO)]), STOP], "retryable", "without a name"],
    ["network_error", [HI, chatChunk({}, "network_error"), DONE], "retryable", "network_error"],
    ["an error as the native reason", [event({ choices: [{ finish_reason: "stop", native_finish_reason: "network_error" }] })], "retryable", "network_error"],
    ["sensitive", [chatChunk({}, "sensitive")], "final", "refused"],
    ["a refusal", [chatChunk({ refusal: "I cannot." }), STOP], "final", "I cannot."],
    ["an error as a string", [HI, event({ error: "Out of memory" }), DONE], "retryable", "Out of memory"],
    ["an error in the choice", [event({ choices: [{ error: { message: "No credit", code: 402 } }] }), DONE], "final", "No credit"],
    ["an error object", [event({ object: "error", message: "Bad template", code: 400 }), DONE], "final", "Bad template"],
    ["an error event", ["event: error\ndata: Worker died\n\n", DONE], "retryable", "Worker died"],
    ["an error field", [HI, 'error: {"code":400,"message":"exceeds the available context size"}\n\n', DONE], "context", "context size"],
    ["an error as the body", ['{"error":{"message":"Wrong key","code":401}}'], "final", "Wrong key"],
    ["an error outside an event", [HI, '{"error":{"message":"Upstream died"}}'], "retryable", "Upstream died"],
    ["a code and a message as the body", ['{"code":404,"msg":"No such model"}'], "final", "No such model"],
    ["MiniMax's status", [event({ base_resp: { status_code: 1002, status_msg: "rate limit" } })], "retryable", "rate limit (1002)"],
    ["a body of another kind", ["Server is running"], "retryable", "baseUrl"],
    ["a field of the wrong type", [chatChunk({ content: 5 }), STOP], "retryable", "choices.0.delta.content"],
  ])("is a failure with %s, under status 200", async (_name, events, kind, reason) => {
    expect(await replyTo(events)).toMatchObject({ ok: false, kind, message: expect.stringContaining(reason) });
  });
});

describe("thinking", () => {
  test.each([
    { reasoning: "Hm" },
    { reasoning_text: "Hm" },
    { reasoning_content: "", reasoning: "Hm" },
    { reasoning_content: "Hm", reasoning: "Hm" },
    { content: [{ type: "thinking", thinking: [{ type: "text", text: "Hm" }] }] },
  ])("is read from %j", async (delta) => {
    expect((await replyTo([chatChunk(delta), HI, STOP])).parts).toEqual([
      { type: "thinking", text: "Hm" },
      { type: "text", text: "Hi" },
    ]);
  });

  test.each([
    [["<thi", "nk>Hm</th", "ink>\n\nHi"], "Hi"],
    [["Hm, `a`.\n</th", "ink>\n\nHi"], "Hi"],
    [["Hm.</think>Hi"], "Hi"],
    [["End it with `</think>`."], "End it with `</think>`."],
    [["See:\n```\n</think>\n```"], "See:\n```\n</think>\n```"],
  ])("in the text %j leaves %j for a person", async (texts, shown) => {
    expect(visibleText(textOf(await replyTo([...texts.map((content) => chatChunk({ content })), STOP])))).toBe(shown);
  });
});

describe("usage", () => {
  const usage = { prompt_tokens: 100, completion_tokens: 20 };

  test.each([
    ["in the choice", [{ choices: [{ usage: { ...usage, cached_tokens: 60 } }] }], { cacheRead: 60 }],
    ["under x_groq", [{ x_groq: { usage } }], {}],
    ["as running totals", [{ usage: { ...usage, completion_tokens: 5 } }, { usage }], {}],
    ["before zeros", [{ usage }, { usage: { prompt_tokens: 0, total_tokens: 0 } }], {}],
    ["with DeepSeek's cache hits", [{ usage: { ...usage, prompt_cache_hit_tokens: 60 } }], { cacheRead: 60 }],
    ["with thinking only in the total", [{ usage: { ...usage, total_tokens: 500 } }], { output: 400 }],
  ])("is read %s", async (_name, chunks, expected) => {
    const reply = await replyTo([HI, STOP, ...chunks.map(event), DONE]);
    expect(reply.usage).toMatchObject({ input: 100, output: 20, cacheRead: 0, ...expected });
  });
});

test.each([
  ["compatible", /"arguments":""/, chatChunk({ tool_calls: [piece(0, "id_Oslo", "lookup", "")] })],
  ["chat", /"arguments":""/, chatChunk({ tool_calls: [piece(0, _, _, "")] })],
  ["openrouter", /"arguments":""/, chatChunk({ tool_calls: [piece(0, _, _, "")] })],
  [
    "anthropic",
    /tool_use/,
    event({ type: "content_block_delta", index: 2, delta: { type: "input_json_delta", partial_json: "" } }),
  ],
])("a model that streams empty pieces of a call for ever over %s counts as silent", async (name, start, empty) => {
  const events = WIRES[name].events();
  server.respond = (response) => {
    streaming(WIRES[name], events.slice(0, events.findIndex((it) => start.test(it)) + 1), "hang")(response);
    const timer = setInterval(() => response.write(empty), 5);
    response.once("close", () => clearInterval(timer));
  };
  const tenant = tenantWith(configFor(WIRES[name], server.url, { timeoutSeconds: 0.3 }));
  expect(await ask(tenant, WIRES[name].ref)).toMatchObject({
    kind: "retryable",
    message: expect.stringContaining("sent nothing"),
  });
  await server.requests.at(-1).closed;
});
