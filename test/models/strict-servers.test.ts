import { expect, test } from "vitest";
import { startModel } from "../support/index.ts";
import { refused } from "../support/providers/refused.ts";
import { faultOf } from "../support/providers/verdict.ts";
import { assistant, IMAGE, result, toolCall, user } from "./support/calls.ts";
import { exchange, server } from "./support/exchange.ts";
import { protocolOf } from "./support/provider.ts";
import { WIRES } from "./support/wires.ts";

const claude = { ...WIRES.anthropic, ref: "anthropic/claude-sonnet-5-5" };
const gemini = { ...WIRES.google, ref: "google/gemini-3.8-flash" };
const messages = [user("Hello"), assistant([toolCall("a")]), result("a", "cold"), { ...user(""), parts: [IMAGE] }];

test("Anthropic's server refuses thinking without a type, and that fails the test", async () => {
  const { sent, body } = await exchange(claude);
  const thinking = { block_binding: { prefix_mismatch_behavior: "drop_block" } };
  const headers = Object.entries(sent.headers).filter(([name]) => name.startsWith("anthropic-"));
  const init = { method: "POST", headers, body: JSON.stringify({ ...body, thinking }) };

  expect((await fetch(server.url + sent.url, init)).status).toBe(400);
  expect(refused.splice(0)).toEqual([expect.stringMatching(/\/thinking must have required property 'type'/)]);
});

test("the scripted model refuses a field that OpenAI lacks, and that fails the test", async ({ onTestFinished }) => {
  const model = await startModel();
  onTestFinished(() => model.close());
  const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: "Hello" }], max_output_tokens: 5 });

  expect((await fetch(`${model.url}/chat/completions`, { method: "POST", body })).status).toBe(400);
  expect(refused.splice(0)).toEqual([expect.stringContaining("max_output_tokens")]);
});

const set = (pick, fields) => (body) => Object.assign(pick(body), fields);
const atRoot = (fields) => set((body) => body, fields);
const inSchema = (properties) => set((body) => body.tools[0].input_schema, { properties });

test.each([
  ["does not support disabled", claude, atRoot({ thinking: { type: "disabled" } })],
  ["budget_tokens", WIRES.anthropic, atRoot({ thinking: { type: "enabled", budget_tokens: 4000 } })],
  ["must start with thinking", WIRES.anthropic, atRoot({ thinking: { type: "enabled", budget_tokens: 2000 } })],
  ["no temperature", claude, atRoot({ temperature: 0.5 })],
  ["must come first", claude, (body) => body.messages[2].content.reverse()],
  ["has no result", claude, (body) => body.messages[2].content.shift()],
  ["must end with a user", claude, (body) => body.messages.pop()],
  ["end in thinking", claude, (it) => it.messages[1].content.push({ type: "thinking", thinking: "", signature: "s" })],
  ["is blank", claude, set((body) => body.messages[0].content[0], { text: " " })],
  ["half of a character", claude, set((body) => body.messages[0].content[0], { text: "\ud83d" })],
  ["property key", claude, inSchema({ $top: {} })],
  ["draft 2020-12", claude, inSchema({ a: { required: true } })],
  ["without items", claude, inSchema({ a: { type: "array" } })],
  ["does not support minimal", WIRES.responses, atRoot({ reasoning: { effort: "minimal" } })],
  ["max_output_tokens", WIRES.responses, atRoot({ max_output_tokens: 15 })],
  ["store is false", WIRES.responses, (body) => body.input.splice(2, 0, { type: "reasoning", id: "r", summary: [] })],
  ["max_tokens", WIRES.responses, atRoot({ max_tokens: 100 })],
  ["max_completion_tokens", WIRES.chat, atRoot({ max_tokens: 100 })],
  ["has no result", WIRES.compatible, (body) => body.messages.splice(3, 1)],
  ["must alternate", WIRES.compatible, (body) => body.messages.push({ role: "user", content: "More" })],
  ["is not signed", gemini, set((body) => body.contents[1].parts[0], { thoughtSignature: undefined })],
  ["MINIMAL", gemini, atRoot({ generationConfig: { thinkingConfig: { thinkingLevel: "minimal" } } })],
  ["maxTokens", gemini, atRoot({ generationConfig: { maxTokens: 5 } })],
  ["cache_control", WIRES.openrouter, set((body) => body.messages[0], { cache_control: { type: "ephemeral" } })],
  ["arguments", WIRES.ollama, set((body) => body.messages[2].tool_calls[0].function, { arguments: "{}" })],
])("a request is refused with '%s' (%#)", async (reason, wire, spoil) => {
  const { sent, body } = await exchange(wire, { messages });
  spoil(body);
  expect(faultOf(protocolOf(wire), { ...sent, text: JSON.stringify(body) })).toContain(reason);
});
