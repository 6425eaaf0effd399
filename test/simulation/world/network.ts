import { objectName, REGISTRY, type Target, tenantName } from "../../../src/actor/address.ts";
import type { Network as End } from "../../../src/actor/host.ts";
import { MINUTE, SECOND } from "./clock.ts";
import { DurableObject, type Life, RESET } from "./durable-object.ts";
import type { World } from "./world.ts";

export const LOST = Object.assign(new Error("Network connection lost."), { retryable: true });

/** The objects, and the unreliable way between them. */
export class Network {
  readonly objects = new Map<string, DurableObject>();
  /** A scenario's own fault: true loses the request. */
  blocks?: (to: Target, what: string) => boolean;
  #world: World;
  #isolates = [new Map(), new Map()];

  constructor(world: World) {
    this.#world = world;
  }

  objectAt(target: Target): DurableObject {
    const name = objectName(target);
    if (!this.objects.has(name)) this.objects.set(name, new DurableObject(this.#world, target));
    return this.objects.get(name);
  }

  /** Every object loses its memory at once. */
  deploy(): void {
    for (const isolate of this.#isolates) isolate.clear();
    for (const object of this.objects.values()) object.crash();
  }

  /** The network as one object sees it or, without arguments, as the Worker does. */
  endFor(from?: DurableObject, life?: Life): End {
    const { clock, random, servers } = this.#world;
    return {
      now: () => clock.nowMs,
      shared: random.pick(this.#isolates),
      deliver: (to, batch) => {
        const what = batch.envelopes.map(({ type }) => type).join();
        return this.#request(from, life, to, what, true, (actor) => actor.receive(to, batch));
      },
      call: (to, name, args, revision, hops, by) => {
        if (name.startsWith("shell.")) return life?.isOver ? never() : servers.shell(name, args);
        const copy = structuredClone(args);
        return this.#request(from, life, to, name, false, (actor) => actor.call(to, name, copy, revision, hops, by));
      },
      // A stream arrives whole or not at all.
      fetch: (to, request) => {
        const { pathname } = new URL(request.url);
        return this.#request(from, life, to, pathname, false, async (actor) => {
          await actor.enter(to, 0);
          return new Response(await (await actor.dispatch(`endpoint/${pathname}`, request)).text());
        });
      },
    };
  }

  #request(from, life, to: Target, what: string, mayRepeat: boolean, invoke): Promise<never> {
    if (life?.isOver) return never();
    const world = this.#world;
    const { clock, faults, random } = world;
    if (from && from.kind !== "registry" && to.address !== REGISTRY && tenantName(to.tenant) !== from.tenant)
      world.violate("promise 8", `${from.name} sent ${what} to ${objectName(to)}.`);
    const object = this.objectAt(to);
    const isCutOff = () => Math.max(from?.cutOffUntilMs ?? 0, object.cutOffUntilMs) > clock.nowMs;
    const travel = (arrive) => {
      const lateMs = faults.strikes("late message", what) ? random.spread(20, 3 * MINUTE) : 0;
      if (lateMs) faults.disturb(lateMs);
      clock.after(lateMs + random.int(0, 3), arrive);
    };
    return new Promise((resolve, reject) => {
      const back = (settle, value) => travel(() => life?.isOver || settle(value));
      const lose = () => {
        const noticedMs = random.chance(0.7) ? 1 : random.spread(SECOND, 3 * MINUTE);
        faults.disturb(noticedMs);
        clock.after(noticedMs, () => life?.isOver || reject(LOST));
      };
      const answer = (value) => (isCutOff() || faults.strikes("lost reply", what) ? lose() : back(resolve, value));
      travel(() => {
        if (isCutOff() || this.blocks?.(to, what) || faults.strikes("lost request", what)) return lose();
        world.trace(what, from?.name ?? "worker", "→", object.name);
        this.#enter(object, invoke, answer, (error) => back(reject, error));
        if (mayRepeat && faults.strikes("duplicate message", what))
          clock.after(random.spread(1, 10 * MINUTE), () => isCutOff() || this.#enter(object, invoke, ignore, ignore));
      });
    });
  }

  #enter(object: DurableObject, invoke, answer, fail): void {
    const { faults, random } = this.#world;
    if (faults.strikes("crash between events", object.name)) object.crash();
    const life = object.wake();
    const mourn = () => fail(RESET);
    life.mourners.add(mourn);
    const finish = (settle) => (value) => {
      if (life.isOver) return;
      if (faults.strikes("crash before a reply", object.name)) return object.crash();
      life.mourners.delete(mourn);
      settle(value);
      if (faults.strikes("outage", object.name)) object.crash(random.spread(10 * SECOND, 45 * MINUTE));
      else if (faults.strikes("partition", object.name)) object.cutOff(random.spread(10 * SECOND, 10 * MINUTE));
      else if (faults.strikes("deploy")) this.deploy();
    };
    invoke(life.actor).then(finish(answer), finish(fail));
  }
}

const ignore = () => {};
export const never = () => new Promise<never>(ignore);
