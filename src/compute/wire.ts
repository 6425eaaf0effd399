import { Buffer } from "node:buffer";
import { messageOf, Refusal, type RefusalStatus } from "../refusal.ts";

export type Outcome = { value: unknown } | { error: { status: RefusalStatus; type: string; message: string } };

/** A WebSocket carries one job. The first message to it names the job, and the last from it is `done`. */
export type ToJob = { job: string; input: unknown } | { answer: number; outcome: Outcome };
export type FromJob = { started: true } | { call: number; name: string; args: unknown[] } | { done: Outcome };

/** A longer text travels as bytes, since JSON can make it six times as long. */
const INLINE_CHARS = 4096;

/** The length of the JSON, the JSON, and then the bytes that it refers to. */
export function encode(message: ToJob | FromJob): Uint8Array {
  const attached: Uint8Array[] = [];
  let end = 0;
  const detach = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(detach);
    const isText = typeof value === "string" && value.length > INLINE_CHARS;
    if (isText || value instanceof Uint8Array) {
      const bytes = typeof value === "string" ? Buffer.from(value) : (value as Uint8Array);
      attached.push(bytes);
      end += bytes.length;
      return { "\0": [end - bytes.length, end, isText] };
    }
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, detach(it)]));
  };
  const json = Buffer.from(JSON.stringify(detach(message)));
  const length = Buffer.alloc(4);
  length.writeUInt32BE(json.length);
  return Buffer.concat([length, json, ...attached]);
}

export function decode<Message extends ToJob | FromJob>(frame: Uint8Array): Message {
  const buffer = Buffer.from(frame.buffer, frame.byteOffset, frame.length);
  const start = 4 + buffer.readUInt32BE();
  return JSON.parse(buffer.toString("utf8", 4, start), (_, value) => {
    if (!Array.isArray(value?.["\0"])) return value;
    const [from, to, isText] = value["\0"];
    const bytes = buffer.subarray(start + from, start + to);
    return isText ? bytes.toString() : bytes;
  });
}

export async function outcomeOf(work: () => unknown): Promise<Outcome> {
  try {
    return { value: await work() };
  } catch (error) {
    const { status, type } = error instanceof Refusal ? error : ({ status: 502, type: "job_failed" } as const);
    return { error: { status, type, message: messageOf(error) } };
  }
}

export function settle(outcome: Outcome): unknown {
  if (!("error" in outcome)) return outcome.value;
  throw new Refusal(outcome.error.status, outcome.error.type, outcome.error.message);
}
