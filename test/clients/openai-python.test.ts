import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { packageRoot } from "../../src/cli/paths.ts";
import { hang, modelConfig, say, startCovey, startModel, use } from "../support/index.ts";
import { findPython } from "../support/python.ts";

const python = findPython("openai");

function script(call) {
  if (call.who === "endless") return hang();
  if (call.results.length > 0) return say("I hear:", ` ${call.results.at(-1)}`);
  if (call.offered.includes("get_weather")) return use(["get_weather", { city: "Oslo" }]);
  if (call.heard.includes("Name a city")) return say('{"city": "Bergen"}');
  return say(call.heard.match(/heron/)?.[0] ?? "Hi", "!");
}

/** What each flow of `openai_flows.py` gives. */
const EXPECTED = {
  chat_tools: ["tool_calls", "I hear: Snow in Oslo"],
  chat_stream_tools: ["tool_calls", ["I hear:", " Snow in Oslo"]],
  chat_parse: "Bergen",
  responses_tools: "I hear: Snow in Oslo",
  responses_stream_tools: [["I hear:", " Snow in Oslo"], "I hear: Snow in Oslo"],
  responses_parse: "Bergen",
  responses_background: ["Hi!", "cancelled"],
  responses_file: "heron!",
  async_stream: "Hi!",
};

describe.skipIf(!python)("OpenAI's Python SDK", () => {
  let outcomes = {};
  beforeAll(async () => {
    const model = await startModel(script);
    const covey = await startCovey({ config: modelConfig(model) });
    const env = { OPENAI_BASE_URL: `${covey.url}/v1`, OPENAI_API_KEY: covey.key };
    const flows = promisify(execFile)(python, [join(packageRoot, "clients/python/tests/openai_flows.py")], { env });
    outcomes = JSON.parse((await flows.finally(() => Promise.all([covey.close(), model.close()]))).stdout);
  });

  test.for(Object.entries(EXPECTED))("runs the flow %s", ([flow, expected]) => {
    expect(outcomes[flow]).toEqual(expected);
  });
});
