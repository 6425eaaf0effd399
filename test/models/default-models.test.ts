import { afterAll, describe, expect, test } from "vitest";
import { toolSchemas } from "../../scripts/tables/tool-schemas.ts";
import { textParts, toolCallsOf } from "../../src/api/entries.ts";
import { thinkingSchema } from "../../src/config/schema.ts";
import { BUILT_IN } from "../../src/models/built-in.ts";
import { SUMMARY_PROMPT } from "../../src/objects/session/turn/compaction.ts";
import { startCovey } from "../support/index.ts";
import { assistant, IMAGE, result, user } from "./support/calls.ts";
import { exchange, server } from "./support/exchange.ts";
import { refusing, streaming, WIRES } from "./support/wires.ts";

// The server fails a test for any request that the provider would refuse.

const covey = await startCovey({ config: {} });
afterAll(() => covey.close());

const DEFAULTS = [...BUILT_IN].map(([provider, { defaultModel, secret }]) => {
  const wire = WIRES[provider === "openai" ? "responses" : provider];
  return { ...wire, provider, secret, ref: defaultModel ? `${provider}/${defaultModel}` : wire.ref };
});
const LEVELS = [undefined, ...thinkingSchema.options];
const tools = [...toolSchemas].map(([name, parameters]) => ({ name, description: name, parameters }));
const pictured = [...textParts("See"), IMAGE];

/** A question with an image, the model's reply as it would be stored, and its calls' results, one with an image. */
async function stepOf(wire, thinking) {
  const asked = { ...user(""), parts: pictured };
  const { reply } = await exchange(wire, { thinking, tools, messages: [asked] });
  const [oslo, rome] = toolCallsOf(reply);
  const results = [result(oslo.id, "No such city", { isError: true }), result(rome.id, "", { parts: pictured })];
  return [asked, assistant(reply.parts, wire.ref), ...results];
}

describe.each(DEFAULTS)("$ref", (wire) => {
  test.each(LEVELS)("takes a step with images and every built-in tool at the level %s", async (thinking) => {
    const messages = await stepOf(wire, thinking);
    const { reply, sent } = await exchange(wire, { thinking, tools, messages, reminder: "Two children work." });
    expect([reply.ok, sent.text.split(IMAGE.base64).length - 1]).toEqual([true, 2]);
  });

  test("goes on at every level from a step that each other provider began", async () => {
    for (const other of DEFAULTS.filter((it) => it !== wire)) {
      const messages = await stepOf(other, "high");
      for (const thinking of LEVELS) {
        const { reply, sent } = await exchange(wire, { thinking, messages });
        expect([reply.ok, sent.text.includes("SIGNED")]).toEqual([true, false]);
      }
    }
  });

  test.each([undefined, "off", "high"])("takes a caller's sampling settings at the level %s", async (thinking) => {
    const sampling = { temperature: 1.5, topP: 0.5, stopSequences: ["END"], seed: 1, presencePenalty: 1 };
    expect((await exchange(wire, { thinking, sampling, maxOutputTokens: 5 })).reply.ok).toBe(true);
  });

  test("carries a session that has only a key through tool calls and a compaction", async () => {
    const answer = streaming(
      wire,
      wire.events().filter((event) => !/lookup|Oslo|Rome|"index":[23]/.test(event)),
    );
    const replies = [streaming(wire), answer, refusing(400, wire.tooLong), answer, answer];
    Object.assign(server, { wire, requests: [], respond: (response) => replies.shift()(response) });
    const config = {
      models: { providers: { [wire.provider]: { baseUrl: server.url } } },
      // No key chooses Ollama.
      ...(wire.provider === "ollama" && { agents: { defaults: { model: wire.ref } } }),
    };
    const tenant = await covey.tenant(config, { secrets: { [wire.secret]: "key-of-the-tenant" } });

    expect(await tenant.ask(`Look ${"it up ".repeat(2000)}`, "main")).toContain("Hello there");
    expect(await tenant.ask("And now?", "main")).toBe("Hello there");
    const summaries = server.requests.map(({ text }) => text.includes(SUMMARY_PROMPT));
    expect(summaries).toEqual([false, false, false, true, false]);
    for (const { url, text } of server.requests) expect(url + text).toContain(wire.ref.replace(/^.*?\//, ""));
  });
});
