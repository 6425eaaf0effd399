import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import * as agents from "@openai/agents";
import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import OpenAI from "openai";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { z } from "zod";
import { modelConfig, say, startCovey, startModel, use } from "../support/index.ts";

// It would send its traces to OpenAI.
agents.setTracingDisabled(true);
agents.setTraceProcessors([]);

const model = await startModel(() => say("unscripted"));
const covey = await startCovey({ config: modelConfig(model) });
afterAll(() => Promise.all([covey.close(), model.close()]));

const connection = { baseURL: `${covey.url}/v1`, apiKey: covey.key };
const city = z.object({ city: z.string() });
const weather = { description: "The weather in a city.", execute: async ({ city }) => `sun in ${city}` };
const ANSWER = "It is: sun in Oslo, sun in Rome";

beforeEach(() => {
  model.script = ({ results, last }) => {
    if (last.includes("Thanks")) return say("You are welcome.");
    if (last.includes("Where")) return say('{"city": "Oslo"}');
    if (results.length > 0) return say("It is: ", results.join(", "));
    return { ...use(["weather", { city: "Oslo" }], ["weather", { city: "Rome" }]), pieces: ["Let me look."] };
  };
});

/** The next turn of a conversation must show the model its earlier answer. */
const expectHistory = () => expect(JSON.stringify(model.calls.at(-1).turns)).toContain(ANSWER);

describe.each([
  ["responses", agents.OpenAIResponsesModel],
  ["chat completions", agents.OpenAIChatCompletionsModel],
])("the OpenAI Agents SDK over %s", (_, Model) => {
  const agentWith = (more) =>
    new agents.Agent({ name: "Helper", model: new Model(new OpenAI(connection), "covey"), ...more });
  const agent = agentWith({ tools: [agents.tool({ name: "weather", parameters: city, ...weather })] });

  test("calls tools, and goes on with the conversation", async () => {
    const { finalOutput, history } = await agents.run(agent, "Weather?");
    expect(finalOutput).toBe(ANSWER);
    expect((await agents.run(agent, [...history, agents.user("Thanks")])).finalOutput).toBe("You are welcome.");
    expectHistory();
  });

  test("streams", async () => {
    const result = await agents.run(agent, "Weather?", { stream: true });
    expect((await Array.fromAsync(result.toTextStream())).join("")).toBe(`Let me look.${ANSWER}`);
    await result.completed;
    expect(result.finalOutput).toBe(ANSWER);
  });

  test("hands off to an agent with typed output", async () => {
    model.script = ({ system }) =>
      system.includes("Name a city.") ? say('{"city": "Oslo"}') : use(["transfer_to_Atlas"]);
    const atlas = agentWith({ name: "Atlas", instructions: "Name a city.", outputType: city });
    expect(
      (await agents.run(agentWith({ handoffs: [atlas], handoffOutputTypeWarningEnabled: false }), "Go.")).finalOutput,
    ).toEqual({ city: "Oslo" });
  });
});

describe.each([
  ["responses", createOpenAI(connection)("covey")],
  ["chat completions", createOpenAI(connection).chat("covey")],
  [
    "its compatible provider",
    createOpenAICompatible({ name: "c", includeUsage: true, supportsStructuredOutputs: true, ...connection })("covey"),
  ],
])("the Vercel AI SDK over %s", (_, agent) => {
  const settings = {
    model: agent,
    tools: { weather: tool({ inputSchema: city, ...weather }) },
    stopWhen: stepCountIs(3),
  };
  const messages = [{ role: "user", content: "Weather?" }];

  test("calls tools, and goes on with the conversation", async () => {
    const { text, responseMessages } = await generateText({ ...settings, messages });
    expect(text).toBe(ANSWER);
    await generateText({
      ...settings,
      messages: [...messages, ...responseMessages, { role: "user", content: "Thanks" }],
    });
    expectHistory();
  });

  test("streams", async () => {
    const result = streamText({ ...settings, messages });
    expect((await Array.fromAsync(result.textStream)).join("")).toBe(`Let me look.${ANSWER}`);
    expect([await result.finishReason, (await result.totalUsage).outputTokens]).toEqual(["stop", 200]);
  });

  test("gets typed output", async () => {
    const { output } = await generateText({ model: agent, prompt: "Where?", output: Output.object({ schema: city }) });
    expect(output).toEqual({ city: "Oslo" });
  });
});
