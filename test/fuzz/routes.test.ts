import { Validator } from "@cfworker/json-schema";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { startChatServer } from "../channels/servers/base.ts";
import { channelsConfig, SERVERS, write } from "../channels/servers/index.ts";
import { COMMANDS } from "../support/commands.ts";
import { delegate, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";
import { damaged, oddText, SCALE, seeded, sometimesDamaged } from "./cases.ts";
import { requestsFor, type Sent, send } from "./requests.ts";
import { fitting } from "./schema.ts";

// The routes come from /openapi.json and the tools from the model's prompt, so new ones need no change here.

const CASES_A_ROUTE = 12;
const timeout = 120_000 * SCALE;

const model = await startModel((call) => {
  if (call.who === "asker" && call.used.length === 0) return use(["agents_list"]);
  return call.who === "parent" ? delegate(call, [spawn("dig")], ["FOUND"]) : say("FOUND");
});
const chats = await Promise.all(Object.values(SERVERS).map((start) => start()));
const receiver = await startChatServer(() => ({ status: 204 }));
const covey = await startCovey();
afterAll(() => Promise.all([covey, model, receiver, ...chats].map((it) => it.close())));

const settings = {
  agents: { list: [{ id: "main", subagents: { maxChildrenPerAgent: 20 } }] },
  hooks: { enabled: true, allowRequestSessionKey: true },
  approvals: { tools: ["agents_list"] },
  session: { archiveRetentionDays: 30 },
  gateway: { tools: { allow: ["read", "write", "edit", "apply_patch", "exec"] } },
};
/** What is never damaged: the servers' addresses, and the denial of the tools that would reach for others. */
const fixed = modelConfig(model, {
  channels: Object.assign({}, ...chats.map((chat) => channelsConfig(chat))),
  tools: { deny: ["web_fetch", "web_search", "browser"] },
});
const config = { ...settings, ...fixed };

const tenant = await covey.tenant(config, { secrets: { CALLBACK_SECRET: `whsec_${"A".repeat(44)}` } });
await tenant.ask("WHO_parent", "main");
await tenant.fetch("/v1/agents/main/files/notes.md", { method: "PUT", body: "a\nb\n" });
const [task] = await tenant.list("/v1/tasks");
const firstOf = (path) => until(async () => (await tenant.list(path))[0]);
const JOB = { name: "word", schedule: { kind: "cron", expr: "0 0 1 7 *", tz: "UTC" }, payload: { message: "word" } };
const putJob = () => tenant.put("/v1/cron/yearly", JOB);
await putJob();
await tenant.say("asker", "WHO_asker");
await write(tenant, chats.at(-1), { text: "word", direct: true, from: "42" });
const [approval, pairing] = [await firstOf("/v1/approvals"), await firstOf("/v1/pairing")];
await tenant.post("/v1/tasks", { task: "word" });
const spareKey = await tenant.post("/v1/keys");
const exported = (await (await tenant.fetch("/v1/export")).text()).trim().split("\n");
const document = await covey.get("/openapi.json");

const WORDS: [field: RegExp, words: string[]][] = [
  [/^(key|.*session-?key)$/i, ["main", "agent:main:other", task.sessionKey, task.sessionId]],
  [/runId|target/i, [task.runId]],
  [/^agents$|agent-?id/i, ["main"]],
  [/model/, ["covey", "mock/other"]],
  [/^tenants$/, ["spare", "another"]],
  [/^tenant$/, [tenant.id]],
  [/^keys$/, [spareKey.id]],
  [/^cron$|jobId/, ["yearly"]],
  [/^approvals$/, [approval.id]],
  [/^code$/, [pairing.code]],
  [/^senderId$/, ["42"]],
  [/channel/, chats.map((chat) => chat.channel)],
  [/path|under/, ["notes.md", "folder", "folder/file"]],
  [/if-match/, ["*", '"1"']],
  [/after/, []],
  [/^/, ["word", "spare"]],
];
const wordsFor = (field) => WORDS.find(([pattern]) => pattern.test(field))[1];
const world = { document, url: receiver.url, wordsFor };

const word = fc.oneof(oddText, fc.constantFrom(task.runId, "main", "1", "--model", "--thinking", "tools", "off", "2h"));
const command = fc
  .tuple(fc.constantFrom(...COMMANDS.map(([usage]) => usage.split(/ [<[]|\|/)[0])), fc.array(word, { maxLength: 4 }))
  .map((words) => words.flat().join(" "));
const { tools: toolSpecs } = await tenant.invoke("tool_help", { names: model.calls[0].offered });
const toolCall = fc.oneof(
  ...toolSpecs.map(({ name, parameters }) =>
    fc.record({ tool: fc.constant(name), args: sometimesDamaged(fitting(parameters, "", world)) }),
  ),
);

/** An export of a session that does not exist yet, with one line damaged. Its config is left out. */
const damagedExport = fc.tuple(fc.nat(), fc.uuid()).chain(([at, name]) => {
  const lines = exported
    .map((line) => JSON.parse(line.replaceAll("agent:main:main", `agent:main:${name}`)))
    .filter((line) => line.type !== "config");
  const index = at % lines.length;
  return damaged(lines[index]).map((line) =>
    lines
      .with(index, line)
      .map((it) => JSON.stringify(it))
      .join("\n"),
  );
});

const question = (content) => ({ model: "covey", messages: [{ role: "user", content }] });
const responseRequest = (text) => ({
  input: [
    { type: "function_call", call_id: "a", name: "look", arguments: "{}" },
    { type: "function_call_output", call_id: "a", output: text },
    { role: "user", content: [{ type: "input_text", text }] },
  ],
  tools: [{ type: "function", name: "look", strict: true, parameters: { type: "object" } }],
});
const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });
const EXAMPLES = {
  "POST /v1/chat/completions": sometimesDamaged(fc.oneof(oddText, command).map(question)),
  "POST /v1/responses": sometimesDamaged(fc.oneof(oddText, command).map(responseRequest)),
  "POST /v1/sessions/{key}/messages": fc.record({ text: command }),
  "POST /tools/invoke": toolCall,
  "POST /mcp": sometimesDamaged(toolCall.map(({ tool, args }) => rpc("tools/call", { name: tool, arguments: args }))),
  "PUT /v1/config": damaged(settings).map((it) => ({ ...Object(it), ...fixed })),
  "POST /v1/import": damagedExport,
  "POST /v1/cron": sometimesDamaged(fc.constant(JOB)),
  "PUT /v1/cron/{id}": sometimesDamaged(fc.constant(JOB)),
  "PATCH /v1/cron/{id}": sometimesDamaged(fc.constant(JOB)),
};

const routes = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
);
const reached = new Set();

/** What is wrong with the answer to a request, if anything. */
async function faultOf(sent: Sent, responses = {}): Promise<string | undefined> {
  const { status, type, text } = await send(covey.url, sent).catch((error) => ({ status: 599, text: error.message }));
  if (status < 300) reached.add(responses);
  if (status >= 500) return `${status} ${text}`;
  const schema = responses[status]?.content?.["application/json"]?.schema;
  if (!schema || !type.startsWith("application/json")) return undefined;
  // The validator cannot name a key that holds half of a character, which a warning or a value may echo.
  const body = JSON.parse(text.replace(/\\ud[89a-f][0-9a-f]{2}/g, "\\ufffd"));
  const { errors } = new Validator({ ...schema, components: document.components }).validate(body);
  return errors.length > 0 ? `${status} is not as documented: ${JSON.stringify(errors.at(-1))}` : undefined;
}

/** A chat that a damaged event made up cannot be answered, and Covey is right to say so. */
const isFault = (line) => /"level":"error"|Uncaught/.test(line) && !line.includes('"chat.undelivered"');
const errorsLogged = () => covey.logs.splice(0).filter(isFault);

async function clearJobs() {
  for (const { id } of await tenant.list("/v1/cron")) await tenant.fetch(`/v1/cron/${id}`, { method: "DELETE" });
}

async function expectNoFault(requests: Sent[], responses?: object) {
  const faults = [];
  for (const sent of requests) {
    const found = [(await faultOf(sent, responses)) ?? [], errorsLogged()].flat();
    if (found.length > 0) faults.push(`${found.join(" ").slice(0, 600)} ← ${JSON.stringify(sent).slice(0, 900)}`);
  }
  await tenant.configure(config);
  await clearJobs();
  await putJob();
  await covey.admin.fetch("/admin/tenants", { json: { id: "spare" } });
  if (faults.length > 0) expect.fail(faults.join("\n"));
}

test.for(routes)("$method $path answers whatever it is sent, and never with a 5xx", { timeout }, async (route) => {
  const name = `${route.method} ${route.path}`;
  const authorization = `Bearer ${route.security?.[0]?.operator ? covey.adminKey : tenant.key}`;
  const accept = "application/json, text/event-stream";
  // An export takes over a second, and has no input.
  const cases = route.path === "/v1/export" ? 1 : CASES_A_ROUTE * (EXAMPLES[name] ? 5 : 1);
  const requests = await fc.sample(requestsFor(route, world, EXAMPLES[name]), seeded(cases, name));
  await expectNoFault(
    requests.map((sent) => ({ ...sent, headers: { authorization, accept, ...sent.headers } })),
    route.responses,
  );
});

test.for(chats)("a damaged event of $channel with a good signature gets no 5xx", { timeout }, async (chat) => {
  const events = fc
    .tuple(fc.oneof(oddText, command), fc.boolean())
    .chain(([text, direct]) => sometimesDamaged(fc.constant(JSON.parse(chat.event({ text, direct }).body))));
  const path = `/channels/${tenant.id}/${chat.channel}`;
  const requests = await fc.sample(events, seeded(2 * CASES_A_ROUTE, chat.channel));
  await expectNoFault(requests.map((event) => ({ method: "POST", path, ...chat.sign(event) })));
});

test(
  "most routes accepted a request, what they stored can be read, and the service comes to rest",
  async () => {
    const unreached = routes.filter((route) => !reached.has(route.responses)).map((it) => `${it.method} ${it.path}`);
    expect(unreached.length, unreached.join(", ")).toBeLessThan(0.3 * routes.length);
    const sessions = await tenant.list("/v1/sessions", { archived: "true" });
    const paths = sessions.slice(0, 20 * SCALE).map(({ key }) => `/v1/sessions/${encodeURIComponent(key)}/messages`);
    const headers = { authorization: `Bearer ${tenant.key}` };
    await expectNoFault(["/v1/export", ...paths].map((path) => ({ method: "GET", path, headers })));
    await clearJobs();
    await tenant.say("asker", "/stop");
    await tenant.expectAtRest();
    expect(errorsLogged()).toEqual([]);
  },
  timeout,
);
