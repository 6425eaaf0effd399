import { sessionAddress, TENANT } from "../../src/actor/address.ts";
import { textOf } from "../../src/api/entries.ts";
import { postResult } from "../../src/extensions/http-tools/late-results.ts";
import { sessionIdIn } from "../../src/objects/session/tools/identity.ts";
import { findSessionKey } from "../../src/objects/tenant/protocol.ts";
import { checkRest } from "./checks/rest.ts";
import { CLIENT_TOOL, ToolClient } from "./client-tools.ts";
import { chooseFaults } from "./plan.ts";
import type { Client } from "./world/client.ts";
import { MINUTE, SECOND } from "./world/clock.ts";
import { LOST } from "./world/network.ts";
import type { World } from "./world/world.ts";

const DEADLINE_MS = 3 * 24 * 60 * MINUTE;
const tool = {
  url: "https://app.example.com/tools",
  description: "A tool.",
  parameters: { properties: { word: { type: "string" } } },
  deadlineSeconds: DEADLINE_MS / SECOND,
};
const SETTINGS = { tools: { http: { refund: tool, look_up: { ...tool, repeatable: true, parallel: true } } } };

/** An application that answers at once, later, twice, too late or never. Each call has a word of its own. */
class App {
  /** Every request, by its call's word. */
  readonly requests = new Map<string, { callId: string; tool: string; atMs: number }[]>();
  /** The results that Covey has said it took. */
  readonly accepted: { word: string; result: string }[] = [];
  #world: World;
  #client: Client;

  constructor(world: World, client: Client) {
    this.#world = world;
    this.#client = client;
  }

  async fetch(_url: string, { body }): Promise<Response> {
    const { clock, faults, random } = this.#world;
    const { callId, tool, args } = JSON.parse(body);
    const { word } = args;
    this.requests.set(word, [...(this.requests.get(word) ?? []), { callId, tool, atMs: clock.nowMs }]);
    if (faults.strikes("outside server fails", "app")) return new Response(null, { status: 503 });
    const isLater = random.chance(0.7);
    for (let posts = isLater ? random.pick([0, 1, 1, 1, 2]) : 0; posts > 0; posts--) {
      const afterMs = random.pick([1, random.spread(1, DEADLINE_MS), random.spread(1, DEADLINE_MS), 2 * DEADLINE_MS]);
      clock.after(afterMs, () => void this.#post(callId, word));
    }
    await clock.sleep(random.spread(1, 2 * SECOND));
    if (faults.strikes("outside reply lost", "app")) throw LOST;
    return isLater ? new Response(null, { status: 202 }) : new Response(`${word} at once`);
  }

  /** Makes the calls of `POST /v1/tool-calls/{callId}`. */
  async #post(callId: string, word: string): Promise<void> {
    const result = `${word} ${this.#world.token("app", "posted")}`;
    const key = await this.#client.ask(TENANT, findSessionKey, { sessionId: sessionIdIn(callId) });
    const refused = (error) => (error.type === "not_waiting" ? { status: error.type } : Promise.reject(error));
    const { status } = key
      ? await this.#client.ask(sessionAddress(key), postResult, { callId, result }).catch(refused)
      : { status: "not_found" };
    this.#world.count(`app result: ${status}`);
    if (status === "accepted") this.accepted.push({ word, result });
  }
}

/** The text and time of each call's results, by its word. */
function resultsIn(entries): Map<string, { text: string; atMs: number }[]> {
  const results = new Map();
  const words = new Map<string, string>();
  for (const entry of entries) {
    for (const { id, input } of entry.parts.filter(({ type }) => type === "toolCall")) {
      words.set(id, JSON.parse(input).word);
      results.set(words.get(id), []);
    }
    if (entry.role === "tool") results.get(words.get(entry.callId)).push({ text: textOf(entry), atMs: entry.atMs });
  }
  return results;
}

function checkCalls(world: World, app: App, entries): void {
  const results = resultsIn(entries);
  const fail = (word, what) => world.violate("the app's tools", `The call ${word} ${what}.`);
  const words = new Map<string, string>();
  for (const [word, requests] of app.requests) {
    const [{ callId, tool, atMs }] = requests;
    if (requests.some((it) => it.callId !== callId)) fail(word, "was sent under two ids");
    if (words.has(callId)) fail(word, `has the id of ${words.get(callId)}`);
    words.set(callId, word);
    if (tool === "refund" && requests.length > 1) fail(word, "is not repeatable, and was sent twice");
    const [result, ...more] = results.get(word);
    if (!result || more.length > 0) fail(word, "has not exactly one result");
    else if (result.text.includes("deadline") && result.atMs < atMs + DEADLINE_MS) fail(word, "expired too soon");
    else if (/ (at once|app-posted)/.test(result.text) && !result.text.startsWith(`${word} `))
      fail(word, `got another's result: ${result.text}`);
    if (result?.text.includes("deadline")) world.count("app result: expired");
  }
  for (const { word, result } of app.accepted)
    if (results.get(word)[0]?.text !== result)
      fail(word, `has ${results.get(word)[0]?.text}, though ${result} was accepted`);
}

/** Sessions and tasks call an app's tools, and one also its client's, while objects crash and the app fails. */
export async function playAppTools(world: World): Promise<void> {
  const { random, clock } = world;
  const client = await world.addTenant("acme", SETTINGS);
  const app = new App(world, client);
  world.servers.fetch = (url, init) => app.fetch(url, init);
  const call = ({ tools }) => {
    const hasClient = tools.some(({ name }) => name === CLIENT_TOOL.name);
    if (hasClient && random.chance(0.3)) return ["exec", { command: world.token("acme", "command") }];
    return [hasClient ? CLIENT_TOOL.name : random.pick(["refund", "look_up"]), { word: world.token("acme", "call") }];
  };
  world.provider.script = ({ id, request }) =>
    request.messages.filter(({ role }) => role === "tool").length < 4
      ? { tools: Array.from({ length: random.int(1, 3) }, () => call(request)) }
      : { text: id };
  Object.assign(world.faults, chooseFaults(random));
  for (const key of ["agent:main:a", "agent:main:b"]) void client.say(key, "Go.");
  void client.startTask({ task: "Go." });
  if (random.chance(0.3)) clock.after(random.spread(1, DEADLINE_MS), () => void client.say("agent:main:a", "/stop"));
  const toolClient = new ToolClient(world, client);
  await world.finish(toolClient.converse());
  await world.calm();
  await checkRest(world);

  const sessions = await world.finish(client.sessions());
  for (const { key, state } of sessions) if (state !== "idle") world.violate("promise 9", `${key} is still ${state}.`);
  checkCalls(world, app, (await world.finish(Promise.all(sessions.map(({ key }) => client.transcript(key))))).flat());
  await world.finish(toolClient.check());
  world.assertSound();
}
