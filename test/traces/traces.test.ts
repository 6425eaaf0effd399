import * as conventions from "@opentelemetry/semantic-conventions/incubating";
import { afterAll, expect, test } from "vitest";
import { loadConfig } from "../../src/cli/config.ts";
import { delegate, fail, hang, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";
import { startReceiver } from "../support/receiver.ts";
import { spansIn } from "./spans.ts";

let isRestarted = false;
const SCRIPTS = {
  top: (call) => delegate(call, [spawn("WHO_middle PRIVATE", { label: "PRIVATE" })], ["R_middle"]),
  middle: (call) => delegate(call, [spawn("WHO_leaf")], ["R_leaf"], "R_middle"),
  leaf: () => (isRestarted ? say("R_leaf PRIVATE") : hang()),
  pair: (call) => delegate(call, [spawn("WHO_quick")], ["fine"]),
  reader: (call) => (call.used.length > 0 ? say("x".repeat(9000)) : use(["read", { path: "missing.md" }])),
  refused: () => fail(401, "PRIVATE reason"),
};
const [model, collector] = [
  await startModel((call) => SCRIPTS[call.who]?.(call) ?? say("fine")),
  await startReceiver(),
];
const covey = await startCovey();
afterAll(() => Promise.all([covey.close(), model.close(), collector.close()]));

async function traced(name, otel = {}, secrets = {}) {
  const diagnostics = { otel: { enabled: true, endpoint: `${collector.url}/${name}/`, ...otel } };
  const agents = { defaults: { subagents: { maxSpawnDepth: 2 } } };
  const tenant = await covey.tenant(modelConfig(model, { diagnostics, agents }), { secrets });
  const requests = () => collector.at(`/${name}/v1/traces`);
  // A batch whose answer a restart cut off comes again.
  const spans = () => [...new Map(spansIn(requests()).map((span) => [span.spanId, span])).values()];
  return { ...tenant, requests, spans: () => tenant.expectAtRest().then(spans) };
}

test("a tree of three sessions is one trace, across a restart and a collector's outage, and holds no text", async () => {
  const tenant = await traced("tree", { headers: { authorization: "Bearer the-collectors-key" }, serviceName: "shop" });
  collector.status = 503;
  const startedAtMs = Date.now();
  const { runId } = await tenant.say("main", "WHO_top PRIVATE");
  await until(() => model.of("leaf").length > 0 && tenant.requests().length > 0);
  isRestarted = true;
  await covey.restart();
  collector.status = 200;
  await until(async () => (await tenant.messages("main")).at(-1).text === "DONE");
  const spans = await tenant.spans();

  expect(new Set(spans.map((span) => span.traceId))).toEqual(new Set([runId.replaceAll("-", "")]));
  const above = (span) =>
    span.parentSpanId ? [...above(spans.find((it) => it.spanId === span.parentSpanId)), span] : [span];
  expect(spans.filter((span) => !span.parentSpanId).map((span) => span.attributes["covey.run.id"])).toEqual([runId]);
  const depthOf = (id) => above(spans.find((span) => span.attributes["covey.run.id"] === id)).length - 1;
  expect((await tenant.list("/v1/tasks")).map((task) => depthOf(task.runId))).toEqual([2, 1]);
  const named = (name) => spans.filter((span) => span.name === name);
  expect(
    named("execute_tool sessions_spawn")
      .map((span) => above(span).length)
      .sort(),
  ).toEqual([2, 3]);
  const [usage] = await tenant.list("/v1/usage");
  expect(named("chat m")).toHaveLength(usage.calls);
  expect(named("chat m")[0]).toMatchObject({
    kind: 3,
    resource: { "service.name": "shop", "covey.tenant": tenant.id },
    attributes: { "gen_ai.operation.name": "chat", "gen_ai.provider.name": "mock", "gen_ai.usage.input_tokens": 1000 },
  });
  for (const { startTimeUnixNano: start, endTimeUnixNano: end } of spans) {
    expect([start / 1e6 > startedAtMs - 1000, end >= start, end / 1e6 < Date.now() + 1000]).toEqual([true, true, true]);
  }
  expect(JSON.stringify(spans)).not.toMatch(/PRIVATE|WHO_|R_leaf/);
  expect(tenant.requests()[0].headers).toMatchObject({
    authorization: "Bearer the-collectors-key",
    "content-type": "application/x-protobuf",
  });
}, 60_000);

test("with captureContent, spans hold text that is cut and free of secrets, under the conventions' names", async () => {
  const tenant = await traced("text", { captureContent: true }, { TOKEN: "a-secret-value" });
  await tenant.say("main", "WHO_reader knows a-secret-value");
  const spans = await tenant.spans();
  const [first, tool, second] = spans.map((span) => span.attributes);
  expect(JSON.parse(first["gen_ai.input.messages"]).at(-1)).toMatchObject({ role: "user", parts: [{ type: "text" }] });
  expect(first["gen_ai.input.messages"]).toContain("WHO_reader knows [redacted]");
  expect(JSON.parse(first["gen_ai.output.messages"])).toMatchObject([
    { role: "assistant", parts: [{ type: "tool_call", name: "read" }], finish_reason: "tool_call" },
  ]);
  expect(tool).toMatchObject({ "gen_ai.tool.call.arguments": '{"path":"missing.md"}', "error.type": "tool_error" });
  expect(JSON.parse(second["gen_ai.input.messages"])[0].parts).toMatchObject([{ type: "tool_call_response" }]);
  expect(second["gen_ai.output.messages"]).toContain("[Cut at 8000 of 9000 characters.]");
  const names = spans.flatMap((span) => Object.keys(span.attributes)).filter((name) => !name.startsWith("covey."));
  expect(names.filter((name) => !Object.values(conventions).includes(name))).toEqual([]);
});

test("a failed call and its run are errors, without the provider's words", async () => {
  const tenant = await traced("failure");
  await tenant.post("/v1/tasks", { task: "WHO_refused" });
  expect(
    (await tenant.spans()).map(({ name, status, attributes }) => [name, status, attributes["error.type"]]),
  ).toEqual([
    ["chat m", { code: 2 }, "final"],
    ["invoke_agent main", { code: 2 }, "error"],
  ]);
});

test("a tree is sampled whole or not at all", async () => {
  const tenant = await traced("sample", { sampleRate: 0.5 });
  const runs = await Promise.all(Array.from({ length: 8 }, (_, n) => tenant.say(`s${n}`, "WHO_pair")));
  const traces = Map.groupBy(await tenant.spans(), (span) => span.traceId);
  const sampled = runs.map(({ runId }) => runId.replaceAll("-", "")).filter((id) => id.at(-8) < "8");
  expect([...traces.keys()].sort()).toEqual(sampled.sort());
  for (const spans of traces.values()) {
    expect(new Set(spans.map((span) => span.attributes["gen_ai.conversation.id"])).size).toBe(2);
  }
});

test("a collector's refusal is not retried, and the doctor names it", async () => {
  const tenant = await traced("refusal");
  collector.status = 401;
  await tenant.ask("hello", "main");
  const { findings } = await until(async () => {
    const report = await tenant.get("/v1/doctor");
    return report.findings.length > 0 && report.atRest && report;
  });
  collector.status = 200;
  expect(findings).toMatchObject([{ problem: expect.stringContaining("did not take them: HTTP 401") }]);
  expect(tenant.requests()).toHaveLength(1);
});

test.each([
  [{ otel: { enabled: true, endpoint: "http://c", protocol: "grpc" } }, "diagnostics.otel.protocol"],
  [{ otel: { enabled: true, endpoint: "collector:4317" } }, "diagnostics.otel.endpoint"],
  [{ otel: { enabled: true } }, "diagnostics.otel"],
  [{ otel: { captureContent: { enabled: true } } }, "diagnostics.otel.captureContent"],
  [{ otel: { metrics: true } }, "diagnostics.otel.metrics"],
  ["on", "diagnostics"],
])("%j still loads, with a warning", (diagnostics, path) => {
  expect(loadConfig(JSON.stringify({ diagnostics })).warnings).toMatchObject([{ path }]);
});
