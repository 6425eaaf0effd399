import type { Caller } from "../api/audit.ts";
import type { Actor } from "./actor.ts";
import type { Address, Whose } from "./address.ts";

/**
 * Handlers for one kind of object. The names of messages, timers and couriers are stored,
 * so a released one keeps its name and its handler.
 */
export type Handlers<A extends Actor = Actor> = readonly Registration<A>[];

export interface Registration<A extends Actor> {
  readonly slot: string;
  readonly handler: (actor: A, ...args: never[]) => unknown;
}

interface Slot<Args extends unknown[], Result> {
  readonly name: string;
  readonly slot: string;
  handle<A extends Actor>(handler: (actor: A, ...args: Args) => Result): Registration<A>;
}

/** Changes another object, exactly once and in order. The handler runs in a transaction. */
export type MessageType<Body> = Slot<[body: Body, from: Address], void>;

/** Runs before a message's handler, and may wait for another object. It must be safe to fail, and to run twice. */
export type Preparation<Body> = Slot<[body: Body], Promise<void>>;

/**
 * Plain RPC, for reads and for the Worker. It may be lost; the handler opens its own transactions.
 * `by` is there when the Worker calls for the holder of a key. An object that serves several users must keep to `whose`.
 */
export type Call<Args, Result> = Slot<[args: Args, by?: Caller, whose?: Whose], Result | Promise<Result>>;

/** A due time, one for each key. The handler runs in a transaction. */
export type Timer = Slot<[key: string], void>;

/** An event in one object that extensions can follow. No handler may depend on running before or after another. */
export type Hook<Arg, Result = void> = Slot<[arg: Arg], Result>;

/** A path of the object's own `fetch`, for streams and WebSockets. */
export type Endpoint = Slot<[request: Request], Response | Promise<Response>>;

/** Delivers to an outside service, at least once and in order for each queue. To throw is to ask for a retry. */
export type Courier<Body> = Slot<[body: Body, attempt: Attempt], Promise<Delivery>>;

export interface Attempt {
  /** The same in every attempt, and unique in the deployment. */
  id: string;
  /** Counts from 1. The courier decides when to give up. */
  number: number;
  signal: AbortSignal;
}

export type Delivery =
  /** Delivered or given up. `record` runs in the transaction that takes the message out of the outbox. */
  { retry: false; record?: () => void } | { retry: true; afterMs?: number; record?: () => void };

function define<Args extends unknown[], Result>(kind: string, name: string): Slot<Args, Result> {
  const slot = `${kind}/${name}`;
  return { name, slot, handle: (handler) => ({ slot, handler: handler as never }) };
}

export const defineMessage = <Body>(name: string): MessageType<Body> => define("message", name);
export const before = <Body>({ name }: MessageType<Body>): Preparation<Body> => define("before", name);
export const defineCall = <Args, Result>(name: string): Call<Args, Result> => define("call", name);
export const defineTimer = (name: string): Timer => define("timer", name);
export const defineHook = <Arg, Result = void>(name: string): Hook<Arg, Result> => define("hook", name);
export const defineEndpoint = (path: `/${string}`): Endpoint => define("endpoint", path);
export const defineCourier = <Body>(name: string): Courier<Body> => define("courier", name);

type Handler = (actor: Actor, ...args: unknown[]) => unknown;

/** The handlers of one kind of object, by slot. */
export type HandlerTable = ReadonlyMap<string, readonly Handler[]>;

export function combine<A extends Actor>(...lists: Handlers<A>[]): HandlerTable {
  const handlers = new Map<string, Handler[]>();
  for (const { slot, handler } of lists.flat()) {
    const known = handlers.get(slot) ?? [];
    if (known.length > 0 && !slot.startsWith("hook/")) throw new Error(`${slot} has two handlers`);
    handlers.set(slot, [...known, handler as Handler]);
  }
  return handlers;
}
