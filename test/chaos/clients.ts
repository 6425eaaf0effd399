// One client for each kind of work. Each asks again under the same key until Covey answers, and waits for the end.
import { setTimeout as sleep } from "node:timers/promises";
import type { tenantHelpers } from "../support/api.ts";
import { type Account, effectOf, SUCCEEDED } from "./account.ts";
import type { App } from "./app.ts";
import { type Dice, ERASABLE, type Kind, type Plan, PRIVATE } from "./plan.ts";

export type Tenant = ReturnType<typeof tenantHelpers>;

export interface Unit {
  root: string;
  account: Account;
  tenant: Tenant;
  app: App;
  plan: Plan;
  dice: Dice;
  /** Aborts when the run is over. */
  signal: AbortSignal;
}

/** The share of requests that are sent once more after their answer, as if that had been lost. */
const REPEAT_SHARE = 0.2;
const USER_FILE = "/v1/agents/main/files/USER.md";
const CLIENT_TOOL = { type: "function", function: { name: "ask_client", parameters: { type: "object" } } };

/** It tells the app of each result as it sees it, and the last agent starts only when the others have ended. */
const SCRIPT = `
  const seen = [];
  async function run(child) {
    const outcome = await agents.run("WHO_" + child).then((text) => "${SUCCEEDED}" + text, () => "failed");
    seen.push({ child, outcome });
    await tools.report({ who: args.root, seen: [...seen] });
  }
  await Promise.all(args.children.slice(1).map(run));
  await run(args.children[0]);
  return seen;`;

/** The first whole answer that is not a 503. */
export async function answerTo(request: () => Promise<Response>, signal: AbortSignal) {
  for (; ; await sleep(250, undefined, { signal })) {
    try {
      const response = await request();
      const text = await response.text();
      if (response.status !== 503) return { status: response.status, ok: response.ok, text };
    } catch {
      // The service is down.
    }
  }
}

async function textOf({ signal }: Unit, request: () => Promise<Response>): Promise<string> {
  const { ok, status, text } = await answerTo(request, signal);
  if (!ok) throw new Error(`${status} ${text}`);
  return text;
}

/** Posts under an idempotency key, at times twice, and hands each answer to `take`. It gives the last. */
async function post(unit: Unit, key: string, path: string, json: object, take: (answer) => void, headers = {}) {
  const init = { json, headers: { "idempotency-key": key, ...headers }, signal: unit.signal };
  for (let left = unit.dice(`repeat ${key}`) < REPEAT_SHARE ? 2 : 1; ; ) {
    const answer = JSON.parse(await textOf(unit, () => unit.tenant.fetch(path, init)));
    take(answer);
    if (--left === 0) return answer;
  }
}

async function waitFor({ signal }: Unit, holds: () => boolean): Promise<void> {
  while (!holds()) await sleep(50, undefined, { signal });
}

/** Starts work that ends with a callback, and gives its run id once that has come. */
async function runTask(unit: Unit, path: string, body: object): Promise<string> {
  const { root, account, app } = unit;
  const json = { ...body, label: root, callbackUrl: app.url };
  const { runId } = await post(unit, root, path, json, (task) => account.accepted(task.runId));
  await waitFor(unit, () => account.isAnswered);
  return runId;
}

async function complete(unit: Unit, key: string, body: object, take: (message) => void, headers = {}) {
  const json = { model: "covey", ...body };
  const answer = await post(unit, key, "/v1/chat/completions", json, (it) => take(it.choices[0].message), headers);
  return answer.choices[0].message;
}

/** Stores a note about the unit's end user, and gives the same unit under that user's token. */
async function signIn(unit: Unit, note: string): Promise<Unit> {
  const { root, tenant, plan } = unit;
  const user = plan.userOf(root);
  await textOf(unit, () => tenant.as(user).fetch(USER_FILE, { method: "PUT", body: note }));
  const { token } = JSON.parse(await textOf(unit, () => tenant.fetch(`/v1/users/${user}/tokens`, { json: {} })));
  return { ...unit, tenant: tenant.withKey(token) };
}

export const CLIENTS: Record<Kind, (unit: Unit) => Promise<unknown>> = {
  async chat(unit) {
    const { root, account, tenant, app } = unit;
    const send = () => fetch(`${tenant.url}/channels/${tenant.id}/webhook`, app.message(root, `WHO_${root}`));
    await textOf(unit, send);
    if (unit.dice(`repeat ${root}`) < REPEAT_SHARE) await textOf(unit, send);
    await waitFor(unit, () => account.isAnswered);
  },

  task: (unit) => runTask(unit, "/v1/tasks", { task: `WHO_${unit.root}` }),

  workflow(unit) {
    const { root, plan } = unit;
    return runTask(unit, "/v1/workflows", { script: SCRIPT, args: { root, children: plan.childrenOf(root) } });
  },

  async batch(unit) {
    const items = unit.plan.childrenOf(unit.root).map((id) => ({ id, task: `WHO_${id}` }));
    const runId = await runTask(unit, "/v1/batches", { items });
    const lines = await textOf(unit, () => unit.tenant.fetch(`/v1/batches/${runId}/results`));
    const rows = lines.match(/.+/g)?.map((line) => JSON.parse(line)) ?? [];
    unit.account.showedResults(
      rows.map(({ id, outcome, result }) => ({
        child: id,
        outcome: outcome === "success" ? SUCCEEDED + result : "failed",
      })),
    );
  },

  /** All users write to a session of the same key. */
  async user(unit) {
    const { root, account } = unit;
    const messages = [{ role: "user", content: `WHO_${root} ${PRIVATE}${root}` }];
    const take = ({ content }) => account.delivered("answer", content);
    await complete(await signIn(unit, PRIVATE + root), root, { messages }, take, { "x-openclaw-session-key": "main" });
  },

  async erasure(unit) {
    const { root, account, tenant, plan, dice, signal } = unit;
    const user = plan.userOf(root);
    const browser = await signIn(unit, ERASABLE + root);
    const messages = "/v1/sessions/main/messages";
    await post(browser, root, messages, { text: `WHO_${root} ${ERASABLE}${root}` }, (it) => account.accepted(it.runId));
    // Every tree makes three calls or more.
    await waitFor(unit, () => account.counts.calls > 3 * dice(`calls ${root}`));
    await sleep(1500 * dice(`erase ${root}`));
    account.erasure = "asked";
    await textOf(unit, () => tenant.fetch(`/v1/users/${user}`, { method: "DELETE" }));
    const read = (as: Tenant, path: string) => answerTo(() => as.fetch(path), signal);
    const { status } = await read(browser.tenant, messages);
    const left = await Promise.all([messages, USER_FILE, "/v1/tasks"].map((path) => read(tenant.as(user), path)));
    account.erased({ tokenStatus: status, text: left.map(({ text }) => text).join() });
  },

  async client(unit) {
    const { root: who, account } = unit;
    const [tools, question] = [[CLIENT_TOOL], { role: "user", content: `WHO_${who}` }];
    const takeCall = ({ tool_calls }) => account.tookEffect({ who, key: tool_calls[0].id, isRepeatable: true });
    const asked = await complete(unit, who, { tools, messages: [question] }, takeCall);
    const messages = [question, asked, { role: "tool", tool_call_id: asked.tool_calls[0].id, content: effectOf(who) }];
    await complete(unit, `${who} result`, { tools, messages }, ({ content }) => account.delivered("answer", content));
  },
};
