import { textOf } from "../../../api/entries.ts";
import type { SpawnArgs } from "../../../api/tasks.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { limits } from "../../../limits/index.ts";
import { assertUsable, parseResult } from "../../../text/output-schema.ts";
import type { Session } from "../session.ts";
import type { EndedRun, Run } from "../state.ts";
import { readEntry } from "../transcript.ts";
import type { Objection } from "../turn/finish.ts";

/** The schema that a spawn's result must fit, if it names one. It throws a `Refusal`. */
export function planOutputSchema({ outputSchema }: SpawnArgs): object | undefined {
  if (!outputSchema || Object.keys(outputSchema).length === 0) return undefined;
  assertUsable(outputSchema);
  return outputSchema;
}

export function typedResultPrompt({ run }: Session): string | undefined {
  const schema = run?.extras.outputSchema;
  return (
    schema && `Your last message must be JSON, and nothing else, that fits this JSON Schema:\n${JSON.stringify(schema)}`
  );
}

export function checkTypedResult(session: Session, text: string): Objection | undefined {
  const { extras } = session.run as Run;
  const { outputSchema, repairs = 0, typed } = extras;
  if (typed) return undefined;
  const parsed = outputSchema && parseResult(outputSchema, hideSecrets(text, session.tenant));
  if (!parsed || "value" in parsed) return undefined;
  if (repairs >= limits.resultRepairs)
    return { fail: `After ${repairs} repairs the result still does not fit outputSchema: ${parsed.problem}` };
  session.updateRun({ extras: { ...extras, repairs: repairs + 1 } });
  const schema = JSON.stringify(outputSchema);
  return {
    retry: `Your result does not fit its schema: ${parsed.problem}\nSend it again, as JSON alone. The schema: ${schema}`,
  };
}

/** The parsed result of a run that had an `outputSchema`, and succeeded. */
export function typedResultOf(
  session: Session,
  { outcome, extras, lastTextSeq }: EndedRun,
): { value: unknown } | undefined {
  if (outcome !== "success") return undefined;
  if (extras.typed || !extras.outputSchema) return extras.typed;
  const entry = readEntry(session, lastTextSeq);
  const parsed = entry && parseResult(extras.outputSchema, hideSecrets(textOf(entry), session.tenant));
  return parsed && "value" in parsed ? parsed : undefined;
}
