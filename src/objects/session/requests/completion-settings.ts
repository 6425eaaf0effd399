import { readReceipt, writeReceipt } from "../../../actor/receipts.ts";
import type { ModelReply } from "../../../models/types.ts";
import type { Session } from "../session.ts";
import type { Run, RunExtras } from "../state.ts";

/** What a chat completion asks of the agent's model. */
export type RunSettings = Pick<RunExtras, "sampling" | "maxTokens" | "outputSchema" | "clientTools" | "metadata">;

/** What became of those settings in the run's latest model call. */
export type Fulfilment = Pick<RunExtras, "cutOff" | "unsupported">;

type Terms = Pick<Run, "model" | "thinking" | "instructions" | "extras">;

/** After a delegation, a later run writes the answer. It must work under the same request. */
export function keepTerms(session: Session, { id, model, thinking, instructions, extras }: Run): void {
  const { sampling, maxTokens, outputSchema, clientTools, metadata } = extras;
  const settings: RunSettings = { sampling, maxTokens, outputSchema, clientTools, metadata };
  if (!(model || thinking || instructions || Object.values(settings).some(Boolean))) return;
  const terms: Terms = { model, thinking, instructions, extras: settings };
  writeReceipt(session, `completion.terms/${id}`, terms);
}

export function resumeTerms(session: Session, run: Run, requestRunId: string): void {
  const terms = readReceipt<Terms>(session, `completion.terms/${requestRunId}`)?.value;
  if (terms) session.updateRun({ ...terms, extras: { ...run.extras, ...terms.extras } });
}

export function noteFulfilment(session: Session, reply: ModelReply): void {
  const { extras } = session.run as Run;
  if (!reply.ok || !(reply.cutOff || extras.cutOff || reply.unsupported)) return;
  session.updateRun({ extras: { ...extras, cutOff: reply.cutOff, unsupported: reply.unsupported } });
}
