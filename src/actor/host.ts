import type { Caller } from "../api/audit.ts";
import type { Env } from "../env.ts";
import type { LogFields, LogLevel } from "../log.ts";
import type { RefusalStatus } from "../refusal.ts";
import type { Address, Target } from "./address.ts";

export type SqlValue = string | number | null;

export interface Envelope {
  v: number;
  type: string;
  from: Address;
  /** When the sender's store was made. Its sequence numbers start again with a new one. */
  incarnation: number;
  seq: number;
  /** JSON. */
  body: string;
}

/** How far a receiver has got in one sender's messages. */
export interface Position {
  incarnation: number;
  seq: number;
}

export interface Batch {
  from: Target;
  envelopes: Envelope[];
  /** Acknowledges the envelopes that came back with an earlier acknowledgement. */
  seen: Position;
  hops: number;
  /** The newest revision of the tenant that the sender knows. */
  revision: number;
}

export type Ack = { gone: true } | { gone: false; seen: Position; envelopes: Envelope[] };

export type Answer =
  | { ok: true; value: unknown }
  | { ok: false; status: RefusalStatus; type: string; message: string; retryAfterSeconds?: number };

/** What the Worker and every object have: a clock, and a way to the objects. */
export interface Network {
  now(): number;
  /** Memory that the objects of one isolate share. Any entry may vanish. */
  readonly shared: Map<string, unknown>;
  deliver(to: Target, batch: Batch): Promise<Ack>;
  call(to: Target, name: string, args: unknown, revision: number, hops: number, by?: Caller): Promise<Answer>;
  fetch(to: Target, request: Request): Promise<Response>;
}

export interface Storage {
  exec(query: string, params: SqlValue[]): Record<string, SqlValue>[];
  transaction<T>(work: () => T): T;
  sizeBytes(): number;
  deleteAll(): Promise<void>;
}

/** All that an object takes from the platform, so that the simulator can stand in for it. */
export interface Host extends Network {
  readonly env: Env;
  readonly storage: Storage;
  random(): number;
  uuid(): string;
  setAlarm(atMs: number | null): void;
  waitUntil(work: Promise<unknown>): void;
  /** A timer in memory, which a restart forgets. The result cancels it. */
  after(delayMs: number, callback: () => void): () => void;
  log(level: LogLevel, event: string, fields: LogFields): void;
  acceptSocket(socket: WebSocket): void;
  sockets(): WebSocket[];
  /** Makes a new actor for the object, which takes every later event. */
  reload(): unknown;
}
