import { z } from "zod";
import { pack } from "../../actor/chunks.ts";
import type { Session } from "../../objects/session/session.ts";
import { Refusal } from "../../refusal.ts";
import { readJournal, recordPacked } from "./journal.ts";
import { newBatchSchema, newWorkflowSchema, termsSchema } from "./protocol.ts";
import { flowOf, isWorkflow, orderOf, programOf, storeOrder, updateFlow } from "./state.ts";

// An export has a workflow's order as record 1, and then its journal. No work moves with it, but a batch's results can
// be read after an import, and a rerun goes on from there.

const headSchema = z.object({
  order: z.object({
    byKey: z.boolean(),
    overHttp: z.boolean(),
    terms: termsSchema,
    defaults: z.record(z.string(), z.unknown()).optional(),
  }),
  program: z.union([newWorkflowSchema.pick({ script: true, args: true }), newBatchSchema.pick({ items: true })]),
  seed: z.int(),
});

const entrySchema = z.object({
  call: z.int().min(1),
  hash: z.string().optional(),
  atMs: z.int(),
  result: z.looseObject({}),
});

export function exportRecord(session: Session, id: number): unknown {
  if (!isWorkflow(session)) return undefined;
  if (id === 1) {
    const { byKey, overHttp, terms, defaults } = orderOf(session);
    return { order: { byKey, overHttp, terms, defaults }, program: programOf(session), seed: flowOf(session).seed };
  }
  const [entry] = readJournal(session, id - 2, id - 1);
  return entry && { call: entry.call, hash: entry.hash, atMs: entry.atMs, result: JSON.parse(entry.result) };
}

function checked<T>(schema: z.ZodType<T>, record: unknown, id: number): T {
  const { data } = schema.safeParse(record);
  if (!data) throw new Refusal(400, "invalid_import", `The record ${id} of a workflow is not valid.`);
  return data;
}

/** An import that broke off is sent again, so a record may be here already. */
export function importRecord(session: Session, id: number, record: unknown): void {
  if (!isWorkflow(session)) {
    const { order, program, seed } = checked(headSchema, record, id);
    storeOrder(session, order, program);
    return updateFlow(session, { seed });
  }
  const { recorded, calls } = flowOf(session);
  if (id - 1 <= recorded) return;
  const { call, hash, atMs, result } = checked(entrySchema, record, id);
  const packed = pack(session.db, JSON.stringify(result));
  recordPacked(session, call, hash, packed, atMs);
  updateFlow(session, { calls: Math.max(calls, call) });
}
