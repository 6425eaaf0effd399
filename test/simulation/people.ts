import { TENANT } from "../../src/actor/address.ts";
import { changeJob, removeJob } from "../../src/extensions/cron/protocol.ts";
import { cancelTask, redeliverTask } from "../../src/objects/session/subagents/parent/tasks.ts";
import { deleteTenant } from "../../src/objects/tenant/deletion.ts";
import { setSuspended } from "../../src/objects/tenant/suspension.ts";
import { Refusal } from "../../src/refusal.ts";
import { chooseLimits, type Features } from "./plan.ts";
import { ROOTS, randomSpawn } from "./random-model.ts";
import { type Client, MAIN } from "./world/client.ts";
import { DAY, HOUR, MINUTE, SECOND } from "./world/clock.ts";
import { CALLBACK_URL } from "./world/servers.ts";
import type { World } from "./world/world.ts";

/** What people asked for, and what they were told. */
export interface Deed {
  kind:
    | "message"
    | "spawn"
    | "steer"
    | "compact"
    | "stop"
    | "kill"
    | "cancel"
    | "redeliver"
    | "approve"
    | "job"
    | "suspend"
    | "configure"
    | "delete";
  tenant: string;
  token?: string;
  sessionKey?: string;
  runId?: string;
  approvalId?: string;
  edition?: number;
  /** Of a stop: it also starts a new conversation. */
  isReset?: boolean;
  /** Of a steer: it is for the last child, and not for the session's own run. */
  isForChild?: boolean;
  args?: ReturnType<typeof randomSpawn> & { callbackUrl?: string };
  /** Where in the chat it was written. */
  place?: { conversationId: string; threadId?: string };
  sentAtMs: number;
  /** Absent if it was refused. */
  answeredAtMs?: number;
  answer?: unknown;
}

/** What an answer says was started or done. A task's record and a job's move on between two answers. */
function identityOf(answer) {
  return answer?.runId ?? answer?.id ?? answer?.reply ?? answer;
}

/** The users of one tenant, who act at random moments and keep a record of it. */
export class People {
  #world: World;
  #client: Client;
  #features: Features;
  #deeds: Deed[];
  #seenApprovals = new Set<string>();
  #isConfiguring = false;

  constructor(world: World, client: Client, features: Features, deeds: Deed[]) {
    this.#world = world;
    this.#client = client;
    this.#features = features;
    this.#deeds = deeds;
  }

  /** Starts some work, and meddles with it `times` times. */
  start(times: number): void {
    const { random } = this.#world;
    this.#later(0, () => (this.#features.has("tasks") && random.chance(0.5) ? this.#startTask() : this.#write()));
    for (let count = 0; count < times; count++)
      this.#later(random.spread(20, random.pick([3 * SECOND, 10 * SECOND, MINUTE, 2 * HOUR])), () => this.#meddle());
    if (this.#features.has("new configs")) this.#later(random.spread(20, 10 * SECOND), () => this.#configure());
    if (this.#features.has("deletion") && random.chance(0.7))
      this.#later(random.spread(5, MINUTE), () =>
        this.#do({ kind: "delete" }, () => this.#client.ask(TENANT, deleteTenant, undefined), false),
      );
  }

  /** An approval is noticed in the chat, if one is asked, or else by whoever watches the log. */
  noticeApproval(id: string, place?): void {
    const { random, clock, faults } = this.#world;
    if (this.#seenApprovals.has(id) || random.chance(0.3)) return;
    this.#seenApprovals.add(id);
    const seenAtMs = clock.nowMs;
    // The log tells of an approval before the tenant has it. A chat is asked only afterwards.
    const reasons = { unknown_approval: () => !place && clock.nowMs <= faults.arrivalMs(seenAtMs) };
    const decide = () => this.#allowing(this.#decide(id, place), reasons);
    // Two people may answer the same request.
    for (let count = random.pick([1, 1, 2]); count > 0; count--)
      this.#later(random.spread(20, random.pick([SECOND, MINUTE, 5 * DAY])), decide);
  }

  noticeThread(place): void {
    const { random } = this.#world;
    if (random.chance(0.6))
      this.#later(random.spread(20, random.pick([5 * SECOND, 2 * DAY])), () => this.#write(place));
    if (random.chance(0.2)) this.#later(random.spread(20, HOUR), () => this.#client.chat(place, "/unfocus"));
  }

  #later(delayMs: number, act: () => Promise<unknown>): void {
    this.#world.clock.after(delayMs, () =>
      act().catch((error) => {
        // Any request may meet its tenant's deletion. Every other refusal is judged where the request is made.
        const isErased = error instanceof Refusal && [404, 410].includes(error.status) && this.#isDeleted();
        if (isErased) this.#world.count(`refused: ${error.type}`);
        else this.#world.violate("errors", `A request failed: ${error.stack}`);
      }),
    );
  }

  #isDeleted(client = this.#client): boolean {
    return this.#deeds.some(({ kind, tenant }) => kind === "delete" && tenant === client.name);
  }

  /** Lets a request be refused in one of the given ways, if its reason then holds. */
  async #allowing(request: Promise<unknown>, reasons: Record<string, () => boolean | Promise<boolean>>) {
    try {
      await request;
    } catch (error) {
      if (!(error instanceof Refusal && (await reasons[error.type]?.()))) throw error;
      this.#world.count(`refused: ${error.type}`);
    }
  }

  #meddle(): Promise<unknown> {
    const { random, tenants } = this.#world;
    const weight = (feature, value) => (this.#features.has(feature) ? value : 0);
    const acts = {
      write: () => this.#write(),
      spawn: () => this.#spawn(),
      task: () => this.#startTask(),
      steer: () => this.#steer(),
      compact: () => this.#command("compact", "/compact"),
      stop: () => this.#command("stop", "/stop"),
      reset: () => this.#type({ kind: "stop", isReset: true }, "/new"),
      kill: () => this.#command("kill", `/subagents kill ${random.pick(["all", "last", "1"])}`),
      cancel: () => this.#cancel(),
      redeliver: () => this.#redeliver(),
      schedule: () => this.#schedule(),
      suspend: () => this.#suspend(),
      configure: () => this.#configure(),
      probe: () => this.#probe(),
    };
    const chosen = random.weighted({
      write: 2,
      compact: weight("long texts", 1),
      spawn: 1,
      task: weight("tasks", 2),
      steer: weight("steers", 5),
      stop: 0.5 + weight("stops", 4),
      reset: weight("stops", 2),
      kill: weight("stops", 2),
      cancel: 0.3 + weight("stops", 3),
      redeliver: 0.5,
      schedule: weight("cron", 4),
      suspend: weight("suspensions", 4),
      configure: weight("new configs", 3),
      probe: tenants.size > 1 ? 2 : 0,
    });
    this.#world.count(`people: ${chosen}`);
    return acts[chosen]();
  }

  /** Makes a request that has an idempotency key, and sometimes makes it again. */
  async #do(what: Partial<Deed>, request: () => Promise<unknown>, isKeyed = true): Promise<void> {
    const { clock, random } = this.#world;
    const deed = { ...what, tenant: this.#client.name, sentAtMs: clock.nowMs } as Deed;
    this.#deeds.push(deed);
    this.#world.trace("a person sends", what);
    const first = request();
    if (isKeyed && random.chance(0.2)) {
      this.#later(random.spread(1, MINUTE), async () => {
        this.#world.count("people: same key again");
        const wasAnswered = deed.answeredAtMs !== undefined;
        const [again, answer] = await Promise.all([request(), first]);
        // Of two requests that wait side by side for a child, one may give up first.
        if (!wasAnswered && [answer, again].some((it) => /has not (confirmed|replied)/.test(it?.reply))) return;
        // A refused spawn does not use up its key, so whichever request comes second may be accepted.
        if (answer?.error) deed.answer = again;
        else if (!(again?.error && !wasAnswered) && identityOf(answer) !== identityOf(again))
          this.#world.violate("promise 1", `One key had the answers ${JSON.stringify([answer, again])}.`);
      });
    }
    deed.answer = await first;
    deed.answeredAtMs = clock.nowMs;
    this.#world.trace("a person is told", deed.answer);
  }

  #token(kind: string): string {
    return this.#world.token(this.#client.name, kind);
  }

  #root(): string {
    return this.#world.random.chance(0.85) ? MAIN : ROOTS[1];
  }

  /** Types into a root session, by the API or in one of two chats; or into a thread. */
  #type(what: Partial<Deed>, text: string, thread?): Promise<void> {
    const { random } = this.#world;
    const sessionKey = thread ? undefined : (what.sessionKey ?? this.#root());
    const isInChat = sessionKey === MAIN && this.#features.has("chat") && random.chance(0.85);
    const place = isInChat ? { conversationId: random.pick(["ann", "ann", "bob"]) } : thread;
    const key = random.uuid();
    if (text.startsWith("/") && random.chance(0.5)) this.#world.faults.aim("crash at a commit");
    return this.#do({ ...what, sessionKey, place }, () =>
      place ? this.#client.chat(place, text, key) : this.#client.say(sessionKey, text, key),
    );
  }

  #write(thread?): Promise<void> {
    const token = this.#token("message");
    return this.#type({ kind: "message", token }, token, thread);
  }

  #command(kind: Deed["kind"], text: string): Promise<void> {
    return this.#type({ kind }, text);
  }

  #steer(): Promise<void> {
    const token = this.#token("steer");
    const isForChild = this.#world.random.pick([false, true]);
    return this.#type(
      { kind: "steer", token, isForChild },
      `${isForChild ? "/subagents steer last" : "/steer"} ${token}`,
    );
  }

  #spawn(): Promise<void> {
    const token = this.#token("task");
    if (this.#world.random.chance(0.4)) return this.#type({ kind: "spawn", token }, `/subagents spawn main ${token}`);
    const [sessionKey, args] = [this.#root(), randomSpawn(this.#world, this.#features, token)];
    return this.#do({ kind: "spawn", token, args }, () =>
      this.#client.invoke(sessionKey, "sessions_spawn", args, token),
    );
  }

  #startTask(): Promise<void> {
    const token = this.#token("task");
    const callbackUrl = this.#world.random.chance(0.8) ? `${CALLBACK_URL}/${this.#client.name}` : undefined;
    const args = {
      ...randomSpawn(this.#world, this.#features, token),
      thread: undefined,
      mode: undefined,
      callbackUrl,
    };
    return this.#do({ kind: "spawn", token, args }, () => this.#client.startTask(args));
  }

  /** A task for later, or a reminder that repeats until it is removed. */
  async #schedule(): Promise<void> {
    const { clock, random } = this.#world;
    const token = this.#token("task");
    const add = (fields) => () =>
      this.#client.ask(TENANT, changeJob, { action: "add", id: token, fields, idempotencyKey: token });
    if (random.chance(0.7)) {
      const args = { task: token, callbackUrl: `${CALLBACK_URL}/${this.#client.name}` };
      const job = {
        schedule: { at: `${random.spread(1, 600)}s` },
        payload: { message: token },
        callbackUrl: args.callbackUrl,
      };
      return this.#do({ kind: "job", token, args }, add(job));
    }
    await add({ schedule: { everyMs: MINUTE }, payload: { text: token } })();
    await clock.sleep(random.spread(MINUTE, 4 * MINUTE));
    await this.#client.ask(TENANT, removeJob, { id: token, idempotencyKey: token });
  }

  /** One change at a time, so that the last one sent is the one in force. */
  async #configure(): Promise<void> {
    if (this.#isConfiguring) return;
    this.#isConfiguring = true;
    const limits = chooseLimits(this.#world.random, this.#features);
    const edition = this.#client.editions.length;
    await this.#do({ kind: "configure", edition }, () => this.#client.configure(limits), false);
    this.#isConfiguring = false;
  }

  async #suspend(): Promise<void> {
    const { clock, random } = this.#world;
    await this.#do({ kind: "suspend" }, () => this.#client.ask(TENANT, setSuspended, true), false);
    await clock.sleep(random.spread(SECOND, HOUR));
    await this.#client.ask(TENANT, setSuspended, false);
  }

  async #pickTask(isSuitable) {
    return this.#world.random.pick((await this.#client.tasks()).filter(isSuitable)) ?? {};
  }

  async #cancel(): Promise<void> {
    const { runId } = await this.#pickTask(({ state }) => state !== "ended");
    if (runId) await this.#do({ kind: "cancel", runId }, () => this.#client.task(runId, cancelTask), false);
  }

  async #redeliver(): Promise<void> {
    const { clock, faults } = this.#world;
    const { runId, rootSessionKey, createdAt } = await this.#pickTask(({ delivery }) => delivery === "undelivered");
    if (!runId) return;
    const sentAtMs = clock.nowMs;
    const request = this.#do({ kind: "redeliver", runId }, () => this.#client.task(runId, redeliverTask), false);
    await this.#allowing(request, {
      // It has no key, so it may come second to another person's, or to its own first attempt.
      not_undelivered: () =>
        this.#deeds.filter((deed) => deed.kind === "redeliver" && deed.runId === runId).length > 1 ||
        !faults.isCalmBetween(sentAtMs, clock.nowMs),
      conversation_reset: () =>
        this.#deeds.some(
          (deed) =>
            deed.isReset && deed.sessionKey === rootSessionKey && !(deed.answeredAtMs < createdAt && !deed.place),
        ),
    });
  }

  async #decide(approvalId: string, place?): Promise<void> {
    const approve = this.#world.random.chance(0.75);
    const approval = await this.#client.approval(approvalId);
    const send = () =>
      place
        ? this.#client.chat(place, `/${approve ? "approve" : "deny"} ${approvalId}`)
        : this.#client.decide(approval, approve);
    const token = /\w+-(command|page)-\d+x/.exec(approval.args)[0];
    const isClosed = (line) => line.approvalId === approvalId && line.event !== "approval.pending";
    await this.#allowing(approve ? this.#do({ kind: "approve", approvalId, token }, send, false) : send(), {
      // Somebody else was first, its run has ended, or its time ran out, which a late alarm has not logged yet.
      already_decided: () => this.#world.logs.some(isClosed) || approval.expiresAt <= this.#world.clock.nowMs,
    });
  }

  /** Tries another tenant's ids as its own. */
  async #probe(): Promise<void> {
    const other = [...this.#world.tenants.values()].find((client) => client !== this.#client);
    const listing = other.tasks();
    await this.#allowing(listing, { gone: () => this.#isDeleted(other) });
    const task = this.#world.random.pick(await listing.catch(() => []));
    if (!task) return;
    const history = await this.#client.invoke(MAIN, "sessions_history", { sessionKey: task.sessionId });
    const entries = await this.#client.transcript(task.sessionKey);
    if (history.messages || entries.length > 0 || (await this.#client.task(task.runId, cancelTask)))
      this.#world.violate("promise 8", `${this.#client.name} reached ${task.sessionKey} of ${other.name}.`);
  }
}
