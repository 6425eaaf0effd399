import { type ToolCallPart, toolCallsOf } from "../../../api/entries.ts";
import { limits } from "../../../limits/index.ts";
import type { ToolSpec } from "../../../models/types.ts";
import { parseResult } from "../../../text/output-schema.ts";
import { type OpenCall, setCallState, storeResult } from "../open-calls.ts";
import type { Session } from "../session.ts";
import type { Run } from "../state.ts";
import { readEntry } from "../transcript.ts";
import { errorResult } from "./tool.ts";

// A request in OpenAI's protocols may bring tools that its client runs. A step that calls one ends the run, with the
// call unanswered, and the client's next request starts a run with the results. So a client that never comes back
// holds nothing up.

export interface ClientTools {
  /** A `strict` tool's arguments must fit its parameters. */
  specs: (ToolSpec & { strict?: boolean })[];
  /** The answer must be a call of one of them. With `now`, the model has no other tools. */
  required?: "atEnd" | "now";
  /** An answer may hold one call at most. */
  oneAtATime?: boolean;
}

/** Some of the calls in one entry of the transcript. */
export interface HandedCalls {
  seq: number;
  indexes: number[];
}

export interface ClientCall {
  id: string;
  name: string;
  /** JSON, as the model wrote it. */
  arguments: string;
}

/** The agent's own tools and the client's, which replace any of the same name. */
export function withClientTools({ run }: Session, own: ToolSpec[]): ToolSpec[] {
  const { specs = [], required } = run?.extras.clientTools ?? {};
  const kept = required === "now" ? [] : own.filter(({ name }) => !specs.some((spec) => spec.name === name));
  return [...kept, ...specs.map(({ strict: _, ...spec }) => spec)];
}

export function isClientCall({ run }: Session, { part }: OpenCall): boolean {
  return run?.extras.clientTools?.specs.some(({ name }) => name === part.name) ?? false;
}

function argumentsOf({ input }: ToolCallPart): string {
  return input.trim() || "{}";
}

function whyNotHanded({ extras }: Run, { part, index }: OpenCall): string | undefined {
  const { specs, oneAtATime } = extras.clientTools as ClientTools;
  if (index >= limits.toolCallsPerStep) return `One reply can make ${limits.toolCallsPerStep} tool calls.`;
  if (oneAtATime && extras.handed) return "This call was not made: the client takes one at a time. Make it again.";
  const spec = specs.find(({ name }) => name === part.name);
  const parsed = spec?.strict ? parseResult(spec.parameters, argumentsOf(part)) : undefined;
  return parsed && "problem" in parsed ? `Bad arguments for ${part.name}: ${parsed.problem}` : undefined;
}

/** Sets the call aside for the client, or tells the model why not. */
export function handToClient(session: Session, call: OpenCall): void {
  const run = session.run as Run;
  const refusal = whyNotHanded(run, call);
  if (refusal) return storeResult(session, call, errorResult(refusal));
  const handed = { seq: run.open?.seq as number, indexes: [...(run.extras.handed?.indexes ?? []), call.index] };
  session.updateRun({ extras: { ...run.extras, handed } });
  setCallState(session, call, "done");
}

/** What to tell a model that has answered in words where a call is required. */
export function demandClientCall(session: Session): string | undefined {
  const { extras } = session.run as Run;
  const { clientTools, repairs = 0 } = extras;
  if (!clientTools?.required || repairs >= limits.resultRepairs) return undefined;
  session.updateRun({ extras: { ...extras, repairs: repairs + 1 } });
  return `Answer with a call of ${clientTools.specs.map(({ name }) => name).join(" or ")}, and not with text.`;
}

// A call's id for the client names its session and its place in the transcript, in the 40 characters that OpenAI allows.

const CLIENT_CALL_ID = /^call_([\w-]{22})_(\d{1,9})_(\d{1,2})$/;

export function packUuid(uuid: string): string {
  return Buffer.from(uuid.replaceAll("-", ""), "hex").toString("base64url");
}

export function unpackUuid(packed: string): string {
  return Buffer.from(packed, "base64url")
    .toString("hex")
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export function parseClientCallId(id: string): { sessionId: string; seq: number; index: number } | undefined {
  const [, packed, seq, index] = CLIENT_CALL_ID.exec(id) ?? [];
  return packed ? { sessionId: unpackUuid(packed), seq: Number(seq), index: Number(index) } : undefined;
}

function callsAt(session: Session, seq: number): ToolCallPart[] {
  const entry = readEntry(session, seq);
  return entry?.role === "assistant" ? toolCallsOf(entry) : [];
}

export function clientCallsOf(session: Session, { seq, indexes }: HandedCalls): ClientCall[] {
  const prefix = `call_${packUuid(session.state.sessionId)}_${seq}`;
  return callsAt(session, seq).flatMap((part, index) =>
    indexes.includes(index) ? { id: `${prefix}_${index}`, name: part.name, arguments: argumentsOf(part) } : [],
  );
}

/** The call behind an id that this conversation gave to a client. */
export function findClientCall(session: Session, id: string): ToolCallPart | undefined {
  const place = parseClientCallId(id);
  return place?.sessionId === session.state.sessionId ? callsAt(session, place.seq)[place.index] : undefined;
}
