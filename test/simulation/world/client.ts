import { agentOf, agentWorkspace, REGISTRY, sandboxOwner, sessionAddress, TENANT } from "../../../src/actor/address.ts";
import { ask } from "../../../src/actor/ask.ts";
import { readTenant } from "../../../src/actor/configured-actor.ts";
import { listEntries } from "../../../src/extensions/audit/objects.ts";
import { requireAccount } from "../../../src/extensions/channels/accounts.ts";
import { admit } from "../../../src/extensions/channels/admit.ts";
import { readMessage } from "../../../src/extensions/channels/webhook/events.ts";
import { readHealth } from "../../../src/extensions/metrics/health.ts";
import { exportTenant } from "../../../src/http/transfer/export.ts";
import { importTenant } from "../../../src/http/transfer/import.ts";
import { limits } from "../../../src/limits/index.ts";
import { describeSession, readRange } from "../../../src/objects/session/reads.ts";
import { completionEndpoint } from "../../../src/objects/session/requests/completion.ts";
import { invokeTool } from "../../../src/objects/session/requests/invoke.ts";
import { say } from "../../../src/objects/session/requests/say.ts";
import { createTask, readTask } from "../../../src/objects/session/subagents/parent/tasks.ts";
import { decideApproval } from "../../../src/objects/session/tools/approvals.ts";
import { readAccess } from "../../../src/objects/tenant/access.ts";
import { findApproval } from "../../../src/objects/tenant/approvals.ts";
import { putConfig } from "../../../src/objects/tenant/config-versions.ts";
import { setUpTenant } from "../../../src/objects/tenant/lifecycle.ts";
import { findTask, listSessions, listTasks } from "../../../src/objects/tenant/protocol.ts";
import { listFiles, readFile, writeFile } from "../../../src/objects/workspace/protocol.ts";
import { Refusal } from "../../../src/refusal.ts";
import { SECOND } from "./clock.ts";
import { PRICE } from "./provider.ts";
import type { Runner } from "./runner.ts";
import { CHAT_URL } from "./servers.ts";
import type { World } from "./world.ts";

export const MAIN = "agent:main:main";
const SECRET = `whsec_${btoa("a key of thirty-two bytes, shared")}`;

export interface Settings {
  subagents?: object;
  fallbacks?: string[];
  contextWindow?: number;
  hasChat?: boolean;
  /** A second agent. Each may spawn the other. */
  hasHelper?: boolean;
  sandboxMode?: string;
  /** Further keys of `agents.defaults`. */
  defaults?: object;
  quotas?: Record<string, number>;
  /** Further sections of the config. */
  [section: string]: unknown;
}

/** A tenant's user. It makes the calls that the Worker's routes make, and repeats each until it has an answer. */
export class Client {
  readonly name: string;
  /** The sub-agent settings of each config that it has sent. */
  readonly editions = [];
  readonly settings: Settings;
  runner?: Runner;
  /** When each of those was sent, and when it was known to be stored. */
  #editionTimes: { sentAtMs: number; storedAtMs?: number }[] = [{ sentAtMs: 0 }];
  #world: World;
  #worker;
  #snapshot;
  #askOnce = (address, call, args) =>
    ask(this.#worker, { tenant: this.#snapshot.uid, address }, call, args, this.#snapshot.revision, 0, "key:sim");

  constructor(world: World, name: string, settings: Settings) {
    this.#world = world;
    this.#worker = world.network.endFor();
    this.name = name;
    this.settings = settings;
  }

  #nextConfig(subagents = {}): string {
    const baseUrl = `https://model.example.com/${this.editions.push(subagents) - 1}`;
    const { subagents: _, quotas: __, fallbacks, contextWindow = 100_000, ...others } = this.settings;
    const { hasChat, hasHelper, sandboxMode, defaults: more, ...sections } = others;
    const defaults = { model: { primary: "sim/first", fallbacks }, subagents, sandbox: { mode: sandboxMode } };
    const list = ["main", "helper"].map((id) => ({ id, subagents: { allowAgents: ["*"] } }));
    const models = ["first", "second"].map((id) => ({ id, contextWindow, maxTokens: 2000, cost: PRICE }));
    const webhook = { secret: "${SECRET}", url: `${CHAT_URL}/${this.name}`, dmPolicy: "open", allowFrom: ["*"] };
    return JSON.stringify({
      models: { providers: { sim: { baseUrl, api: "openai-completions", models } } },
      agents: { defaults: { ...defaults, ...more }, list: hasHelper ? list : undefined },
      channels: hasChat ? { webhook } : undefined,
      ...sections,
    });
  }

  async setUp(): Promise<void> {
    const config = this.#nextConfig(this.settings.subagents);
    const secrets = { SECRET, CALLBACK_SECRET: SECRET };
    const to = { tenant: this.name, address: TENANT };
    const terms = { quotas: this.settings.quotas };
    const { warnings } = await ask(this.#worker, to, setUpTenant, { isNew: true, terms, config, secrets });
    // The simulated chat is open to everyone on purpose.
    const unexpected = warnings.filter(({ message }) => !message.startsWith("Anyone may write"));
    if (unexpected.length > 0) throw new Error(`The config has warnings: ${JSON.stringify(unexpected)}`);
    this.#snapshot = (await ask(this.#worker, to, readAccess, { requests: 0 })).access.snapshot;
  }

  async configure(subagents: object) {
    const { clock } = this.#world;
    const times = { sentAtMs: clock.nowMs };
    this.#editionTimes.push(times);
    const answer = await this.ask(TENANT, putConfig, { text: this.#nextConfig(subagents) });
    times.storedAtMs = clock.nowMs;
    return answer;
  }

  /** The editions that an object may have worked under in that time. One that cannot reach its tenant keeps an old one. */
  inForce(fromMs: number, untilMs = this.#world.clock.nowMs) {
    const isCalm = this.#world.faults.isCalmBetween(fromMs, untilMs);
    return this.editions.filter((_, index) => {
      const [own, next] = this.#editionTimes.slice(index);
      const isReplaced = isCalm && next?.storedAtMs + limits.tenantCacheMs + SECOND < fromMs;
      return own.sentAtMs <= untilMs && !isReplaced;
    });
  }

  most(limit: string, byDefault: number, fromMs: number, untilMs?: number): number {
    return Math.max(...this.inForce(fromMs, untilMs).map((edition) => edition[limit] ?? byDefault));
  }

  writeFile(path: string, text: string) {
    return this.ask(agentWorkspace("main"), writeFile, { path, bytes: new TextEncoder().encode(text) });
  }

  /** The texts of each workspace that has any, by its agent or its sandboxed session, and then by path. */
  async files() {
    const objects = [...this.#world.network.objects.values()];
    const workspaces = {};
    for (const { target } of objects.filter(({ tenant, kind }) => tenant === this.name && kind === "workspace")) {
      const { address } = target;
      for (const { path } of (await this.ask(address, listFiles, { limit: 500 })).data) {
        const owner = agentOf(address) ?? sandboxOwner(address);
        const { bytes } = await this.ask(address, readFile, { path });
        workspaces[owner] = { ...workspaces[owner], [path]: new TextDecoder().decode(bytes) };
      }
    }
    return workspaces;
  }

  /** The copies of files that go into prompts, by agent. */
  async promptFiles() {
    return (await this.ask(TENANT, readTenant, { revision: 0 })).files;
  }

  export(): Promise<string[]> {
    return this.#insist(() => Array.fromAsync(exportTenant(this.#askOnce, this.name, this.#world.clock.nowMs)));
  }

  /** An import that breaks off is sent again from its start. */
  import(lines: string[]) {
    const body = () => ReadableStream.from(lines.map((line) => new TextEncoder().encode(line)));
    return this.#insist(() => importTenant(this.#askOnce, body()));
  }

  objectOf(sessionKey: string) {
    return this.objectAt(sessionAddress(sessionKey));
  }

  objectAt(address) {
    return this.#world.network.objectAt({ tenant: this.#snapshot.uid, address });
  }

  ask(address, call, args) {
    return this.#insist(() => this.#askOnce(address, call, args));
  }

  say(sessionKey: string, text: string, idempotencyKey = this.#world.random.uuid()) {
    return this.ask(sessionAddress(sessionKey), say, { text, scope: "admin", idempotencyKey });
  }

  /** The last event of a chat completion. */
  complete(sessionKey: string, request: object) {
    const { uid: tenant, revision } = this.#snapshot;
    const init = { method: "POST", body: JSON.stringify({ ...request, scope: "admin", revision }) };
    return this.#insist(async () => {
      const sent = new Request(`https://object${completionEndpoint.name}`, init);
      return (await this.#worker.fetch({ tenant, address: sessionAddress(sessionKey) }, sent)).json();
    });
  }

  /** Writes in the chat, as a direct message. Every person's go to the main session. */
  chat({ conversationId, threadId = undefined }, text: string, id = this.#world.random.uuid()) {
    return this.admit(readMessage(id, { conversationId, threadId, sender: { id: conversationId }, text }));
  }

  admit(message) {
    const account = requireAccount(this.#snapshot.config, { channel: "webhook" });
    return this.#insist(() => admit({ network: this.#worker, tenant: this.#snapshot, log() {} }, account, message));
  }

  async invoke(sessionKey: string, tool: string, args: object, idempotencyKey = this.#world.random.uuid()) {
    return (await this.ask(sessionAddress(sessionKey), invokeTool, { tool, args, idempotencyKey })).details;
  }

  startTask({ callbackUrl = undefined, ...args }, standIn = undefined) {
    const request = { args, extras: { callbackUrl }, standIn, isKeyed: true };
    return this.ask(sessionAddress(`agent:main:task:${args.task}`), createTask, request);
  }

  async sessions() {
    return (await this.ask(TENANT, listSessions, { limit: 500, includeArchived: true })).data;
  }

  async auditLog() {
    return (await this.ask(TENANT, listEntries, { limit: 500 })).data;
  }

  async health() {
    return (await this.#insist(() => ask(this.#worker, { tenant: "", address: REGISTRY }, readHealth, [this.name])))[0];
  }

  async tasks() {
    return (await this.ask(TENANT, listTasks, { limit: 500 })).data;
  }

  /** Reads a task or, with another of the task's calls, cancels or redelivers it. */
  async task(runId: string, call = readTask) {
    const task = await this.ask(TENANT, findTask, { runId });
    return task && this.ask(sessionAddress(task.requesterSessionKey), call, { runId });
  }

  session(sessionKey: string) {
    return this.ask(sessionAddress(sessionKey), describeSession, undefined);
  }

  /** Earlier conversations included. */
  transcript(sessionKey: string) {
    return this.ask(sessionAddress(sessionKey), readRange, { fromSeq: 1, toSeq: Number.MAX_SAFE_INTEGER });
  }

  approval(id: string) {
    return this.ask(TENANT, findApproval, { id });
  }

  decide({ id, sessionKey }, approve: boolean) {
    return this.ask(sessionAddress(sessionKey), decideApproval, { id, approve, by: "simulator" });
  }

  async #insist(attempt) {
    for (let pauseMs = 100; ; pauseMs = Math.min(2 * pauseMs, 120 * SECOND)) {
      try {
        return await attempt();
      } catch (error) {
        if (error instanceof Refusal || !error.retryable) throw error;
        this.#world.count("requests repeated");
        await this.#world.clock.sleep(pauseMs);
      }
    }
  }
}
