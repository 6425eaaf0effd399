import { Validator } from "@cfworker/json-schema";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { signedHeaders } from "../../src/net/signature.ts";
import { fail, gate, modelConfig, say, startCovey, startModel, until, use } from "../support/index.ts";
import { findPython } from "../support/python.ts";
import { startReceiver } from "../support/receiver.ts";
import { pythonDriver, typescriptDriver } from "./drivers.ts";
import { startProxy } from "./proxy.ts";

const SECRET = `whsec_${"A".repeat(44)}`;
const OTHER_SECRET = `whsec_${"B".repeat(44)}`;
/** A line separator must not end a line of a stream. */
const GREETING = ["Grüße\u2028", "from 🐦"];

const model = await startModel((call) => {
  const [, tool, args] = call.heard.match(/USE (\w+) (\{.*?\})/) ?? [];
  if (tool) return call.used.length === 0 ? use([tool, JSON.parse(args)]) : say(call.results.at(-1));
  if (call.who === "broken") return fail(400, "The model refuses.");
  const stars = call.heard.match(/STARS (\d)/)?.[1];
  return stars ? say(`{"stars": ${stars}, "day": "2031-02-03", "author": {"name": "Ann"}}`) : say(...GREETING);
});
const covey = await startCovey({ config: modelConfig(model), entry: `${import.meta.dirname}/worker.ts` });
const proxy = await startProxy(covey.url);
const receiver = await startReceiver();
afterAll(() => Promise.all([covey, model, proxy, receiver].map((it) => it.close())));

const { components } = await covey.get("/openapi.json");
function expectToFit(name: string, value: unknown) {
  const { errors } = new Validator({ $ref: `#/components/schemas/${name}`, components }, "2020-12").validate(value);
  expect(errors, JSON.stringify(value)).toEqual([]);
}

test("the TypeScript client runs a task, retries and follows a stream inside a Worker", async () => {
  proxy.faults = ["lose"];
  const answer = await covey.post("/use-client", { url: proxy.url, key: covey.key });
  expect(answer).toEqual({ stars: 4, text: GREETING.join("") });
});

const python = findPython("httpx", "httpx_sse", "pydantic", "standardwebhooks");
const DRIVERS = {
  TypeScript: typescriptDriver,
  Python: python && (() => pythonDriver(python, "sync")),
  "async Python": python && (() => pythonDriver(python, "async")),
};

for (const [name, startDriver] of Object.entries(DRIVERS)) {
  describe.skipIf(!startDriver)(`the ${name} client`, () => {
    let driver: ReturnType<typeof startDriver>;
    let tenant: Awaited<ReturnType<typeof covey.tenant>>;
    let toolsUrl: string;
    const call = (method, args = [], options = {}) => driver.send("call", method, args, options);
    const connect = (key, retries = 3) => driver.send("connect", `${proxy.url}/`, key, retries);

    async function eventsUntil(isLast, schema = "SessionEvent") {
      const events = [];
      while (events.length === 0 || !isLast(events.at(-1))) events.push(await driver.send("nextEvent"));
      for (const event of events) expectToFit(schema, event);
      return events;
    }

    beforeAll(async () => {
      driver = startDriver();
      toolsUrl = await driver.send("serveTools", SECRET);
      const tool = {
        url: toolsUrl,
        description: "One of the app's tools.",
        parameters: { properties: { number: {} } },
      };
      const config = modelConfig(model, { tools: { http: { find_order: tool, refund: tool } } });
      tenant = await covey.tenant(config, { secrets: { CALLBACK_SECRET: SECRET } });
      await connect(tenant.key);
      return () => driver.close();
    });
    beforeEach(() => void Object.assign(proxy, { faults: [], requests: [], held: undefined }));

    test("runs a task, and gives its text or a value of the schema's type", async () => {
      expect(await call("run", [{ task: "Hello" }])).toBe(GREETING.join(""));
      const review = await call("run", [{ task: "STARS 5" }], { asReview: true });
      expect(review).toEqual({ stars: 5, year: 2031, author: "Ann" });
      expect(JSON.stringify(model.calls.at(-1).body)).toContain("author");
    });

    test("throws with the task if it fails, or if its result breaks a rule that JSON Schema cannot state", async () => {
      await expect(call("run", [{ task: "WHO_broken" }])).rejects.toMatchObject({
        name: "TaskError",
        message: expect.stringContaining("The model refuses."),
        task: { outcome: "error" },
      });
      await expect(call("run", [{ task: "STARS 3" }], { asReview: true })).rejects.toMatchObject({
        name: "TaskError",
        message: expect.stringContaining("take a side"),
        task: { value: { stars: 3 } },
      });
    });

    test("reads a list through all its pages, or one page", async () => {
      const paths = ["a b/1?.md", "a b/2#.md", "a b/3%é.md"];
      for (const path of [...paths, "other.md"]) await call("putAgentFile", ["main", path, `of ${path}`]);
      const query = { under: "a b", limit: 2 };
      expect((await call("listAgentFiles", ["main"], query)).map((it) => it.path)).toEqual(paths);
      const { data, next } = await call("listAgentFiles", ["main"], { ...query, firstPage: true });
      expect(data).toHaveLength(2);
      expect(await call("listAgentFiles", ["main"], { ...query, after: next })).toMatchObject([{ path: paths[2] }]);
      expect(await call("getAgentFile", ["main", paths[2]])).toBe(`of ${paths[2]}`);
    });

    test("throws a refusal at once, with its status and type, and reports warnings", async () => {
      const refusal = { name: "CoveyError", status: 404, type: "unknown_task" };
      await expect(call("getTask", ["nothing"])).rejects.toMatchObject(refusal);
      await expect(call("getTask", [".."])).rejects.toThrow("is not an id");
      await expect(call("listTasks", [], { forUser: "" })).rejects.toThrow("cannot be empty");
      for (const forUser of ["ann ", "\tann", "ann\n"])
        await expect(call("listTasks", [], { forUser })).rejects.toThrow("only ASCII letters");
      expect(proxy.requests).toHaveLength(1);
      await call("createTask", [{ task: "Hello", lable: "x" }]);
      expect(driver.warnings).toEqual([expect.stringMatching(/^lable: .*Did you mean `label`/)]);
    });

    test("starts one task, though its answers are lost", async () => {
      proxy.faults = ["lose", "cut", [503]];
      const { runId } = await call("createTask", [{ task: "Hello", label: "once" }]);
      expect(proxy.requests).toHaveLength(4);
      expect(new Set(proxy.requests.map((it) => it.headers["idempotency-key"])).size).toBe(1);
      await call("waitForTask", [runId]);
      expect(await call("listTasks", [], { label: "once" })).toMatchObject([{ runId }]);
      const keyed = () => call("createTask", [{ task: "Hello" }], { idempotencyKey: "mine" });
      expect((await keyed()).runId).toBe((await keyed()).runId);
    });

    test("does not send again what might be done twice, or what Covey says would fail again", async () => {
      proxy.faults = ["lose"];
      await expect(call("createKey", [{}])).rejects.toMatchObject({ status: 0, type: "connection" });
      for (const headers of [{ "x-should-retry": "false" }, { "retry-after": "3600" }]) {
        proxy.faults = [[429, headers]];
        await expect(call("getLane")).rejects.toMatchObject({ status: 429, type: "http" });
      }
      expect(proxy.requests).toHaveLength(3);
      proxy.faults = [[429]];
      expect(await call("createKey", [{}])).toMatchObject({ scope: "write" });
    });

    test("refuses a URL without a scheme and a key that cannot be sent, and takes a key as a file holds it", async () => {
      await expect(driver.send("connect", "localhost:8787", tenant.key, 0)).rejects.toThrow("starts with http://");
      for (const key of ["\n", "two\nlines"]) await expect(connect(key)).rejects.toThrow("needs a key, on one line");
      await connect(`${tenant.key}\r\n`);
      expect(await call("getMe")).toMatchObject({ tenant: tenant.id });
    });

    test("gives up after its retries", async ({ onTestFinished }) => {
      await connect(tenant.key, 1);
      onTestFinished(() => connect(tenant.key));
      proxy.faults = [[502], [503]];
      await expect(call("getLane")).rejects.toMatchObject({ status: 503 });
    });

    test("follows a session, and gets each message once though the stream is cut", async () => {
      await tenant.ask("Before", "stream");
      const texts = (events) => events.flatMap((it) => (it.type === "message" ? it.entry.parts.at(-1).text : []));
      const isAnswer = (event) => event.entry?.role === "assistant";
      await call("followSession", ["stream"]);
      // The first cut comes before any event has had an id.
      for (const text of ["One", "Two"]) {
        const { opened, open } = gate();
        proxy.held = opened;
        proxy.cutAll();
        await tenant.ask(text, "stream");
        open();
        expect(texts(await eventsUntil(isAnswer))).toEqual([expect.stringContaining(text), GREETING.join("")]);
      }
      await call("sendMessage", ["stream", { text: "Three" }]);
      const live = await eventsUntil(isAnswer);
      expect(live.flatMap((it) => (it.type === "delta" ? it.text : [])).join("")).toBe(GREETING.join(""));
      expect(await driver.send("closeEvents")).toBe(String(live.at(-1).seq));
    });

    test("follows a tree, and throws if a stream is refused", async () => {
      const { runId, rootRunId } = await call("createTask", [{ task: "Hello" }]);
      await call("followTree", [], { rootRunId });
      const events = await eventsUntil((it) => it.task?.state === "ended", "TreeEvent");
      expect(events.at(-1).task.runId).toBe(runId);
      await driver.send("closeEvents");
      await expect(call("followTree")).rejects.toMatchObject({ status: 400 });
    });

    test("uploads a file for a task", async () => {
      const { id } = await call("uploadFile", ["the word is heron"], { name: "note.txt" });
      await call("run", [{ task: "Read it", attachments: [{ fileId: id }] }]);
      expect(model.calls.at(-1).heard).toContain("the word is heron");
    });

    test("acts for a user by a header or a token", async ({ onTestFinished }) => {
      await call("run", [{ task: "Hello" }], { forUser: "ann" });
      expect(await call("listTasks", [], { forUser: "bob" })).toEqual([]);
      const { token } = await call("createUserToken", ["ann", {}]);
      await connect(token);
      onTestFinished(() => connect(tenant.key));
      expect(await call("listTasks")).toMatchObject([{ user: "ann" }]);
      await expect(call("listKeys")).rejects.toMatchObject({ status: 403 });
    });

    test("serves tools, which know the user, and tells the model only of errors that are meant for it", async () => {
      vi.spyOn(console, "error").mockImplementationOnce(() => {});
      const find = (number) => call("run", [{ task: `USE find_order {"number": ${number}}` }], { forUser: "ann" });
      expect(await find('"A1"')).toContain('{"number":"A1","owner":"ann"}');
      expect(await find('"missing"')).toContain("There is no such order.");
      expect(await find(7)).toMatch(/422. number: .*string/);
      expect(await find('"crash"')).toMatch(/^(?!.*hunter2).*The tool failed/s);
    });

    test("posts a tool's result later", async () => {
      const { runId } = await call("createTask", [{ task: "USE refund {}" }], { forUser: "ann" });
      const callId = await until(() => driver.send("takeDeferred"));
      proxy.faults = ["lose"];
      await call("finishToolCall", [callId, { result: "Refunded." }]);
      expect((await call("waitForTask", [runId])).result).toContain("Refunded.");
    });

    test("runs no tool for a request that is unsigned, forged or old, or that names none", async () => {
      const post = async (tool, secret?, atMs = Date.now()) => {
        const body = JSON.stringify({ callId: "call", tool, args: {}, sessionKey: "main" });
        const headers = secret && signedHeaders(secret, "call", body, atMs);
        return (await fetch(toolsUrl, { method: "POST", body, headers })).status;
      };
      const statuses = [
        post("refund"),
        post("refund", OTHER_SECRET),
        post("refund", SECRET, 0),
        post("constructor", SECRET),
      ];
      expect(await Promise.all(statuses)).toEqual([401, 401, 401, 404]);
      expect(await driver.send("takeDeferred")).toBeFalsy();
    });

    test("verifies a task's callback", async () => {
      const path = `/${tenant.id}`;
      const { runId } = await call("createTask", [{ task: "Hello", callbackUrl: receiver.url + path }]);
      const { body, headers } = await until(() => receiver.at(path)[0]);
      const callback = await driver.send("verifyCallback", `${body}`, headers, SECRET);
      expect(callback).toMatchObject({ type: "task.ended", data: { runId } });
      expectToFit("TaskEnded", callback);
      const forged = driver.send("verifyCallback", `${body}`, headers, OTHER_SECRET);
      await expect(forged).rejects.toMatchObject({ name: "SignatureError" });
    });
  });
}
