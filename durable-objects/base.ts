import { DurableObject } from "cloudflare:workers";
import { type IRequest, IttyRouter } from "itty-router";
import type { Actor } from "../src/actor/actor.ts";
import type { Target } from "../src/actor/address.ts";
import type { Ack, Answer, Batch, Host, SqlValue } from "../src/actor/host.ts";
import type { Env } from "../src/env.ts";
import { writeLog } from "../src/log.ts";
import { Refusal, refusalResponse } from "../src/refusal.ts";
import { createNetwork, TARGET_HEADER } from "./network.ts";

function createHost(ctx: DurableObjectState, env: Env, reload: () => Actor): Host {
  const { storage } = ctx;
  return {
    ...createNetwork(env),
    env,
    storage: {
      exec: (query, params) => storage.sql.exec<Record<string, SqlValue>>(query, ...params).toArray(),
      transaction: (work) => storage.transactionSync(work),
      sizeBytes: () => storage.sql.databaseSize,
      deleteAll: () => storage.deleteAll(),
    },
    random: Math.random,
    uuid: () => crypto.randomUUID(),
    // It joins the implicit transaction of the writes just before it; if it fails, the object is reset.
    setAlarm: (atMs) => void (atMs === null ? storage.deleteAlarm() : storage.setAlarm(atMs)),
    waitUntil: (work) => ctx.waitUntil(work),
    after: (delayMs, callback) => {
      const id = setTimeout(callback, delayMs);
      return () => clearTimeout(id);
    },
    log: (level, event, fields) => writeLog(env.COVEY_LOG, level, event, fields),
    acceptSocket: (socket) => ctx.acceptWebSocket(socket),
    sockets: () => ctx.getWebSockets(),
    reload,
  };
}

const router = IttyRouter<IRequest, [Actor], Response>().all("*", async (request, actor) => {
  const slot = `endpoint/${new URL(request.url).pathname}`;
  if (!actor.handles(slot)) throw new Refusal(404, "not_found", `This object has no ${slot}.`);
  actor.chain.hops = 0;
  await actor.enter(JSON.parse(decodeURIComponent(request.headers.get(TARGET_HEADER) ?? "")), 0);
  return actor.dispatch(slot, request);
});

/** Wires an actor to the platform: storage, alarm and RPC. */
export class ActorObject extends DurableObject<Env> {
  #actor: Actor;

  constructor(ctx: DurableObjectState, env: Env, create: (host: Host) => Actor) {
    super(ctx, env);
    const host = createHost(ctx, env, () => {
      this.#actor = create(host);
      return this.#actor;
    });
    this.#actor = create(host);
  }

  receive(to: Target, batch: Batch): Promise<Ack> {
    return this.#actor.receive(to, batch);
  }

  call(...args: Parameters<Actor["call"]>): Promise<Answer> {
    return this.#actor.call(...args);
  }

  override alarm(info?: AlarmInvocationInfo): Promise<void> {
    return this.#actor.alarm(info);
  }

  override fetch(request: Request): Promise<Response> {
    return router.fetch(request, this.#actor).catch((error: unknown) => {
      if (error instanceof Refusal) return refusalResponse(error);
      throw error;
    });
  }

  /** Sockets that an object accepts only listen. */
  override webSocketMessage(): void {}

  override webSocketClose(socket: WebSocket): void {
    socket.close(1000);
  }
}
