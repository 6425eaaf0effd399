import { z } from "zod";
import { nameSchema } from "../protocol.ts";

const args = z.record(z.string(), z.unknown());
const ms = z.number().min(0).max(1e15);

/** All that a script can say. It can change the functions that send these, so they are checked like any input. */
export const messageSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agent"), args }),
  z.object({ type: z.literal("tool"), name: z.string().max(128), args }),
  z.object({ type: z.literal("sleep"), ms }),
  z.object({ type: z.literal("event"), name: nameSchema, ms: ms.optional() }),
  z.object({ type: z.enum(["phase", "log"]), text: z.string() }),
  z.object({ type: z.literal("return"), value: z.unknown().optional() }),
  z.object({ type: z.literal("throw"), text: z.string(), line: z.number().optional() }),
]);
export type Message = z.infer<typeof messageSchema>;

/** A message that a result will answer. */
export type Request = Extract<Message, { type: "agent" | "tool" | "sleep" | "event" }>;

/** The script has failed, or has reached a limit, which it cannot catch. */
export class ScriptError extends Error {
  constructor(message: string, line?: number) {
    super(line === undefined ? message : `Line ${line}: ${message}`);
  }
}
