import { defineCall, type Handlers } from "./handlers.ts";
import { readReceipt, writeReceipt } from "./receipts.ts";

/**
 * Comes before a request that has an idempotency key. Its work leaves one of the `receipts`.
 * The answer is true if that work has been done already, and for a request with another digest.
 */
export const differsFromFirst = defineCall<{ receipts: string[]; digest: string }, boolean>("request.differs");

export const repeats: Handlers = [
  differsFromFirst.handle((actor, { receipts, digest }) => {
    const key = `request/${receipts[0]}`;
    const first = readReceipt<string>(actor, key)?.value;
    if (receipts.some((receipt) => readReceipt(actor, receipt))) return first !== undefined && first !== digest;
    if (first !== digest) writeReceipt(actor, key, digest);
    return false;
  }),
];
