// What a fixture holds. All of it is stored through the API.
import { once } from "node:events";
import WebSocket from "ws";
import { limits } from "../../src/limits/index.ts";
import { deliver, PERSON } from "../channels/servers/index.ts";
import { delegate, modelConfig, say, spawn, until, use } from "../support/index.ts";
import { helpers } from "../workflows/support.ts";
import { SECRET } from "./store.ts";

export function script(call) {
  if (call.who === "parent")
    return delegate(call, [spawn("WHO_child"), spawn("WHO_sibling")], ["FOUND", "Stored sibling"]);
  if (call.who === "careful") return use(["write", { path: "approved.txt", content: "Approved." }]);
  return say(call.who === "child" ? "FOUND" : `Stored ${call.who}`);
}

/** The servers' addresses are secrets, so that whoever opens the store can give their own. */
export function configFor(model, whatsapp) {
  return modelConfig(model, {
    models: { providers: { mock: { baseUrl: "${MODEL_URL}", apiKey: SECRET } } },
    agents: {
      defaults: { subagents: { maxConcurrent: 1 } },
      list: [{ id: "main" }, { id: "builder", tools: { exec: { runner: "box" } } }],
    },
    approvals: { tools: ["write"] },
    channels: { whatsapp: { ...whatsapp.credentials, apiRoot: "${WHATSAPP_URL}", dmPolicy: "pairing" } },
    gateway: { tools: { allow: ["exec"] } },
    http: { allowedOrigins: ["https://app.example"] },
    progress: { enabled: false },
    session: { dmScope: "per-channel-peer" },
  });
}

/** Each part gives the reads that show it, and the ids that a test needs to go on with it. */
export const PARTS = [conversation, files, users, responses, batch, workflow, approval, longText, chat, job, runner];

const putFile = (covey, path: string, body: string, agent = "main") =>
  covey.client.fetch(`/v1/agents/${agent}/files/${path}`, { method: "PUT", body });

/** One of its two children has queued for the lane. */
async function conversation(covey) {
  await putFile(covey, "AGENTS.md", "Always rhyme.");
  await covey.ask("WHO_parent", "main");
  await covey.invoke("sessions_search", { query: "parent", sessionKey: "main" });
  const { runId, sessionKey } = await until(async () => (await covey.list("/v1/tasks"))[0]);
  return { reads: ["/v1/sessions/main/messages", `/v1/tasks/${runId}`, `/v1/sessions/${sessionKey}/messages`] };
}

/** A search makes the index of the notes. */
async function files(covey) {
  await putFile(covey, "reports/plan.txt", "Dig first.");
  await putFile(covey, "memory/home.md", "The spare keys are with the neighbour.");
  await covey.invoke("memory_search", { query: "keys" });
  return { reads: ["/v1/agents/main/files", "/v1/agents/main/files/reports/plan.txt"] };
}

/** Ann stays, and Bob is erased. */
async function users(covey) {
  const [ann, bob] = [covey.as("ann"), covey.as("bob")];
  const { id } = await (await ann.client.fetch("/v1/files?name=order.txt", { method: "POST", body: "Tea" })).json();
  await ann.post("/v1/sessions/main/messages", { text: "WHO_ann", attachments: [{ fileId: id }] });
  await putFile(ann, "USER.md", "Ann likes tea.");
  await bob.ask("WHO_bob", "main");
  await covey.expectAtRest();
  await covey.delete("/v1/users/bob");
  const own = ["usage", "sessions/main/messages", "agents/main/files/USER.md", `files/${id}`, `files/${id}/content`];
  return { reads: ["/v1/users", "bob /v1/sessions", ...own.map((path) => `ann /v1/${path}`)] };
}

async function responses(covey) {
  const respond = (input: string, previous?: string) =>
    covey.post("/v1/responses", { model: "covey", input, previous_response_id: previous });
  const first = await respond("WHO_response");
  await respond("Go on", first.id);
  const branch = await respond("Branch off", first.id);
  return { reads: [first, branch].map(({ id }) => `/v1/responses/${id}`), ids: { response: branch.id } };
}

async function batch(covey) {
  const items = ["one", "two"].map((id) => ({ id, task: `WHO_${id}` }));
  const { runId } = await helpers(covey).batch({ items, concurrency: 1 });
  return { reads: [`/v1/tasks/${runId}`, `/v1/batches/${runId}/results`] };
}

/**
 * Its journal has a full row and an agent's result after that. It also has an event that came early, and a result of an
 * earlier run that it has yet to reuse.
 */
async function workflow(covey) {
  const { run, when } = helpers(covey);
  const earlier = await run('return await agents.run("WHO_reused");');
  const script = `const { text } = await waitFor("long");
    const found = await agents.run("WHO_journal");
    phase("Waiting");
    return [text.length, found, await waitFor("go"), await waitFor("early"), await agents.run("WHO_reused")];`;
  const { runId } = await covey.post(`/v1/workflows/${earlier.runId}/rerun`, { script });
  await when(runId, ({ waitingOn }) => waitingOn === "event");
  await covey.post(`/v1/workflows/${runId}/events/long`, { text: "-".repeat(12_000) });
  await when(runId, ({ progress }) => progress.phase === "Waiting");
  await covey.post(`/v1/workflows/${runId}/events/early`, { stored: true });
  return { reads: [`/v1/tasks/${runId}`], ids: { workflow: runId } };
}

/** Messages wait behind it, one of them under an idempotency key. */
async function approval(covey) {
  await covey.say("careful", "WHO_careful");
  const { id } = await until(async () => (await covey.list("/v1/approvals"))[0]);
  const init = { json: { text: "Queued" }, headers: { "idempotency-key": "once" } };
  const { runId } = await (await covey.fetch("/v1/sessions/careful/messages", init)).json();
  return { reads: ["/v1/approvals", "/v1/sessions/careful/queue"], ids: { approval: id, queued: runId } };
}

/** A tool's result that is too long for a prompt and for a column. */
async function longText(covey) {
  const call = { id: "call_1", type: "function", function: { name: "look", arguments: "{}" } };
  const messages = [
    { role: "user", content: "WHO_long" },
    { role: "assistant", tool_calls: [call] },
    { role: "tool", tool_call_id: call.id, content: `${"-".repeat(limits.columnChars)}The end.` },
    { role: "user", content: "Go on" },
  ];
  const headers = { "x-openclaw-session-key": "long" };
  await covey.fetch("/v1/chat/completions", { json: { model: "covey", messages }, headers });
  return { reads: ["/v1/sessions/long/messages"] };
}

/** The person writes on WhatsApp, at the time of the store's clock. */
export function writeInChat(covey, whatsapp, text: string) {
  const ageSeconds = Math.round(-covey.shiftMs / 1000);
  return deliver(covey, whatsapp, whatsapp.event({ text, direct: true }, { ageSeconds }));
}

async function chat(covey, whatsapp) {
  await writeInChat(covey, whatsapp, "Let me in");
  const { code } = await until(async () => (await covey.list("/v1/pairing"))[0]);
  await covey.post("/v1/pairing/approve", { code });
  await writeInChat(covey, whatsapp, "WHO_chat");
  await whatsapp.shown("Stored chat");
  return { reads: ["/v1/pairing", `/v1/sessions/agent:main:whatsapp:direct:${PERSON}/messages`] };
}

async function job(covey, whatsapp) {
  const delivery = { channel: "whatsapp", to: PERSON };
  await covey.put("/v1/cron/nightly", { schedule: { expr: "0 3 * * *" }, payload: { message: "WHO_job" }, delivery });
  await covey.post("/v1/cron/nightly/run", {});
  await whatsapp.shown("Stored job");
  return { reads: ["/v1/cron", "/v1/cron/nightly/runs"] };
}

/** It has run one command and left. The skill shows which programs it said that it has. */
async function runner(covey) {
  const { key } = await covey.post("/v1/keys", { scope: "runner", name: "box" });
  const headers = { authorization: `Bearer ${key}` };
  const socket = new WebSocket(`${covey.url.replace("http", "ws")}/v1/runners/box/socket?instance=1`, { headers });
  await once(socket, "open");
  const exchange = (news) =>
    covey
      .withKey(key)
      .post("/v1/runners/box/exchange", { instance: "1", lastOrder: 0, running: [], reports: [], ...news });
  await exchange({ machine: { platform: "linux", programs: ["git"] } });
  const ran = covey.invoke("exec", { command: "true" }, "agent:builder:main");
  const { id, seq } = await until(async () => (await exchange()).orders[0]);
  const report = { seq: 1, id, stdout: "", stderr: "", notes: [], ending: { reason: "exited", exitCode: 0 } };
  await exchange({ lastOrder: seq, reports: [report] });
  await ran;
  socket.close();
  await once(socket, "close");
  const skill =
    "---\nname: tag\ndescription: Tag.\nmetadata: { openclaw: { requires: { bins: [git, gh] } } }\n---\nTag.";
  await putFile(covey, "skills/tag/SKILL.md", skill, "builder");
  return { reads: ["/v1/runners", "/v1/agents/builder/skills"] };
}
