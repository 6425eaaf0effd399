// What a user does with the contents of a fixture of version 2 or later, beyond reading them.
import { expect } from "vitest";
import { until } from "../support/index.ts";
import { helpers } from "../workflows/support.ts";
import { writeInChat } from "./contents.ts";

/** The model must answer `Now <who>`, so that a new answer differs from a stored one. */
export async function goOn(covey, { ids, model, whatsapp }): Promise<void> {
  await covey.put("/v1/secrets/WHATSAPP_URL", { value: whatsapp.credentials.apiRoot });
  for (const step of [listTasks, search, readMore, finishWorkflow, approve, respond, chat, crossOrigin]) {
    await step(covey, { ids, model, whatsapp });
  }
}

/** The writer does not read this list, since that would move the latest tasks from their cell into the table. */
async function listTasks(covey) {
  const tasks = (await covey.list("/v1/tasks")).map(({ task }) => task);
  const stored = ["child", "sibling", "one", "two", "reused", "journal", "job"].map((who) => `WHO_${who}`);
  expect(tasks).toEqual(expect.arrayContaining(stored));
}

async function search(covey) {
  const notes = await covey.invoke("memory_search", { query: "key" });
  expect(notes.results).toMatchObject([{ path: "memory/home.md" }]);
  const said = await covey.invoke("sessions_search", { query: "parent", sessionKey: "main" });
  expect(said.results).toMatchObject([{ snippet: "WHO_parent" }]);
}

async function readMore(covey) {
  const request = { tool: "read_more", args: { id: 1, offset: 30_000 }, sessionKey: "long" };
  expect((await covey.post("/tools/invoke", request)).result.content[0].text).toContain("-The end.");
}

async function finishWorkflow(covey, { ids }) {
  await covey.post(`/v1/workflows/${ids.workflow}/events/go`, { stored: false });
  expect(await helpers(covey).ended(ids.workflow)).toMatchObject({
    outcome: "success",
    value: [12_000, "Stored journal", { stored: false }, { stored: true }, "Stored reused"],
  });
}

async function approve(covey, { ids, model }) {
  const repeat = { json: { text: "Queued" }, headers: { "idempotency-key": "once" } };
  expect(await (await covey.fetch("/v1/sessions/careful/messages", repeat)).json()).toMatchObject({
    runId: ids.queued,
  });
  await covey.post(`/v1/approvals/${ids.approval}`, { decision: "approve" });
  await until(() => model.of("careful").some(({ heard }) => heard.includes("Queued")));
  expect(await (await covey.fetch("/v1/agents/main/files/approved.txt")).text()).toBe("Approved.");
}

async function respond(covey, { ids, model }) {
  await covey.post("/v1/responses", { model: "covey", input: "And now?", previous_response_id: ids.response });
  expect(model.of("response")).toMatchObject([{ heard: "WHO_response\nBranch off\nAnd now?" }]);
}

/** The job's result arrives only if the chat's window is still open, and the answer only if its person is still paired. */
async function chat(covey, { whatsapp }) {
  await covey.post("/v1/cron/nightly/run", {});
  await whatsapp.shown("Now job");
  await writeInChat(covey, whatsapp, "Hello again");
  await whatsapp.shown("Now chat");
}

async function crossOrigin(covey) {
  const origin = "https://app.example";
  const headers = { origin, "access-control-request-method": "GET" };
  const response = await fetch(`${covey.url}/v1/sessions`, { method: "OPTIONS", headers });
  expect(response.headers.get("access-control-allow-origin")).toBe(origin);
}
