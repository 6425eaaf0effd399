import { afterAll, describe, expect, test } from "vitest";
import { textOf, toolCallsOf } from "../../src/api/entries.ts";
import { startServer } from "../net/server.ts";
import { responses as openAiFaults } from "../support/providers/openai.ts";
import { ask, assistant, result, tenantWith, user } from "./support/calls.ts";
import { configFor, streaming, WIRES } from "./support/wires.ts";

// The Responses API as llama.cpp speaks it. The streams are written for this test, and are not recordings.

const wire = { ...WIRES.responses, ref: "local/m" };
const server = await startServer();
afterAll(() => server.close());

const CITIES = ["Oslo", "Rome"];
const argumentsOf = (city) => JSON.stringify({ city });
const sse = (events) => events.map((it) => `data: ${JSON.stringify(it)}\n\n`);
const START = ["response.created", "response.in_progress"].map((type) => ({
  type,
  response: { id: "resp_1", object: "response", status: "in_progress" },
}));

/** Every item stays open until the reply ends. Older builds give no indexes, and a call no id but its `call_id`. */
function llamaEvents({ isOlder = true, thoughts = ["Pond", "ering"] } = {}) {
  const items = [
    [{ type: "reasoning", id: "rs_1", summary: [], encrypted_content: "" }, "reasoning_text", thoughts],
    [{ type: "message", id: "msg_1", role: "assistant" }, "output_text", ["Hello ", "there"]],
    ...CITIES.map((city) => [
      {
        type: "function_call",
        ...(isOlder ? { call_id: `fc_${city}` } : { id: `fc_${city}`, call_id: `call_${city}` }),
        name: "lookup",
        arguments: argumentsOf(city),
      },
      "function_call_arguments",
      [argumentsOf(city)],
    ]),
  ];
  const at = (output_index) => (isOlder ? {} : { output_index });
  return sse([
    ...START,
    ...items.flatMap(([item, kind, deltas], index) => [
      { type: "response.output_item.added", ...at(index), item },
      ...deltas.map((delta) => ({
        type: `response.${kind}.delta`,
        ...at(index),
        item_id: item.id ?? item.call_id,
        delta,
      })),
    ]),
    ...items.map(([item], index) => ({
      type: "response.output_item.done",
      ...at(index),
      item: { ...item, status: "completed" },
    })),
    { type: "response.completed", response: { status: "completed", usage: { input_tokens: 100, output_tokens: 20 } } },
  ]);
}

function replyTo(events, request = {}) {
  server.respond = streaming(wire, events);
  return ask(tenantWith(configFor(wire, server.url)), wire.ref, request);
}

/** The request that follows a reply with these events. */
async function requestAfter(events) {
  const { parts } = await replyTo(events);
  const results = toolCallsOf({ parts }).map(({ id }) => result(id, "Found"));
  await replyTo(events, { messages: [user("Hello"), assistant(parts, wire.ref), ...results] });
  return JSON.parse(server.requests.at(-1).text);
}

describe("a reply", () => {
  test.each([
    ["an older llama.cpp", llamaEvents()],
    ["a newer llama.cpp", llamaEvents({ isOlder: false })],
    ["a server that keeps to the protocol", [...wire.events(), "data: [DONE]\n\n"]],
  ])("of %s is read whole", async (_, events) => {
    const reply = await replyTo(events);
    expect(reply).toMatchObject({ cutOff: false, usage: { input: 100, output: 20 } });
    expect(reply.parts.map(({ type }) => type)).toEqual(["thinking", "text", "toolCall", "toolCall"]);
    expect(reply.parts[0].text).toBe("Pondering");
    expect(textOf(reply)).toBe("Hello there");
    expect(toolCallsOf(reply).map(({ input }) => input)).toEqual(CITIES.map(argumentsOf));
  });

  test("that is called complete at the limit on output was cut off", async () => {
    expect(await replyTo(llamaEvents(), { maxOutputTokens: 20 })).toMatchObject({ cutOff: true });
    // This server pays the limit no heed.
    expect(await replyTo(llamaEvents(), { maxOutputTokens: 19 })).toMatchObject({ cutOff: false });
  });

  test.each([0, 2, 7])("that ends in an error without a type, after %i events, gives its reason", async (count) => {
    const error = { code: 500, message: "Failed to parse input", type: "server_error" };
    const reply = await replyTo([...llamaEvents().slice(0, count), ...sse([{ error }])]);
    expect(reply).toMatchObject({ kind: "retryable", message: expect.stringMatching(/: Failed to parse input$/) });
  });

  test("that stops before its end is not taken for whole", async () => {
    expect(await replyTo(llamaEvents().slice(0, -1))).toMatchObject({ kind: "retryable" });
  });
});

describe("the next request", () => {
  test("names the type of a reply, and gives thinking back as content", async () => {
    const { input } = await requestAfter(llamaEvents());
    expect(input.slice(2, 4)).toMatchObject([
      { type: "reasoning", summary: [], content: [{ type: "reasoning_text", text: "Pondering" }] },
      { type: "message", role: "assistant", content: "Hello there" },
    ]);
  });

  test("leaves empty thinking out", async () => {
    const { input } = await requestAfter(llamaEvents({ thoughts: [] }));
    expect(input.map(({ type }) => type)).not.toContain("reasoning");
  });

  test("is still one that OpenAI takes, with its encrypted thinking", async () => {
    const body = await requestAfter(wire.events());
    expect([...openAiFaults(body)].filter(Boolean)).toEqual([]);
    expect(body.input[2]).toMatchObject({ encrypted_content: "SIGNED", summary: [{ text: "Pondering" }] });
  });
});
