import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import { afterAll, describe, expect, test } from "vitest";
import { textOf, toolCallsOf } from "../../src/api/entries.ts";
import { startWorker } from "../../src/cli/local/workerd.ts";
import { limits } from "../../src/limits/index.ts";
import { tenantWith, user } from "./support/calls.ts";
import { startProvider } from "./support/provider.ts";
import { configFor, firstHalf, refusing, streaming, WIRES } from "./support/wires.ts";

const storageFolder = mkdtempSync(join(tmpdir(), "covey-models-"));
const logs = [];
const entry = join(import.meta.dirname, "support/worker.ts");
const worker = await startWorker({
  entry,
  objects: {},
  variables: {},
  storageFolder,
  port: 0,
  onLog: (line) => logs.push(line),
});
const server = await startProvider();
const aimock = new LLMock({ port: 0 });
await aimock.start();
afterAll(async () => {
  await Promise.all([worker.close(), server.close(), aimock.stop()]);
  rmSync(storageFolder, { recursive: true });
  expect(logs).toEqual([]);
});

async function inWorkerd(wire, { baseUrl = server.url, provider, ...rest } = {}) {
  server.wire = wire;
  const config = configFor(wire, baseUrl, provider);
  const tenant = tenantWith(config, { granted: wire.api === "workers-ai" ? config.models.providers : {} });
  const body = JSON.stringify({ tenant, ref: wire.ref, aiUrl: server.url, ...rest });
  return (await fetch(worker.url, { method: "POST", body })).json();
}

const workersAi = { ...WIRES.compatible, ref: "cf/@cf/org/m", api: "workers-ai" };

describe.each(Object.entries({ ...WIRES, workersAi }))("%s in workerd", (_, wire) => {
  test("gives the reply", async () => {
    server.respond = streaming(wire);
    const reply = await inWorkerd(wire);
    expect(reply).toMatchObject({ ok: true, usage: { input: 100, output: 20 } });
    expect([textOf(reply), toolCallsOf(reply).length]).toEqual(["Hello there", 2]);
  });

  test("drops the connection on an abort", async () => {
    server.respond = streaming(wire, firstHalf(wire), "hang");
    expect(await inWorkerd(wire, { stopAtText: true })).toMatchObject({ kind: "aborted" });
    await server.requests.at(-1).closed;
  });

  test("can retry a connection that was reset", async () => {
    server.respond = streaming(wire, firstHalf(wire), "reset");
    expect(await inWorkerd(wire)).toMatchObject({ kind: "retryable" });
  });
});

test.each([
  ["stalls", streaming(WIRES.compatible, firstHalf(WIRES.compatible), "hang"), { timeoutSeconds: 0.3 }, "sent nothing"],
  ["floods", streaming(WIRES.compatible, ["x".repeat(limits.modelEventBytes + 200_000)], "hang"), {}, "One event"],
  ["refuses", refusing(400, { error: { message: "No such parameter" } }), {}, "HTTP 400: No such parameter"],
])("workerd lets go of a provider that %s", async (_, respond, provider, reason) => {
  server.respond = respond;
  expect((await inWorkerd(WIRES.compatible, { provider })).message).toContain(reason);
  await server.requests.at(-1).closed;
});

test.each(Object.entries(WIRES))("%s is understood by an independent mock of the protocol", async (name, wire) => {
  aimock.onMessage(`Ask ${name}`, {
    content: "Looking",
    toolCalls: [{ name: "lookup", arguments: '{"city":"Oslo"}' }],
  });
  const baseUrl = wire.api.startsWith("openai") ? `${aimock.url}/v1` : aimock.url;
  const reply = await inWorkerd(wire, { baseUrl, request: { messages: [user(`Ask ${name}`)] } });
  expect(reply).toMatchObject({ ok: true });
  expect([textOf(reply), toolCallsOf(reply)]).toMatchObject([
    "Looking",
    [{ name: "lookup", input: '{"city":"Oslo"}' }],
  ]);
});
