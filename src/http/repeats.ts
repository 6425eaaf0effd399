import { createHash } from "node:crypto";
import type { Address } from "../actor/address.ts";
import { differsFromFirst } from "../actor/repeats.ts";
import { type AppContext, askObject } from "./kit.ts";
import { warn } from "./warnings.ts";

export const KEY_REUSED =
  "This key was first used for a request that differs from this one. This is the first one's answer, and nothing new was started.";

export function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

function inOrder(_name: string, value: unknown): unknown {
  if (typeof value !== "object" || !value || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Call it before work under an idempotency key, with the names of the receipts that the work may leave at `address`. */
export async function warnIfKeyReused(
  c: AppContext,
  address: Address,
  receipts: string[],
  request: unknown,
): Promise<void> {
  const digest = digestOf(JSON.stringify(request, inOrder));
  // It only adds a warning, and during a deploy the object may be too old to know the question.
  if (await askObject(c, address, differsFromFirst, { receipts, digest }).catch(() => false))
    warn(c, "Idempotency-Key", KEY_REUSED);
}
