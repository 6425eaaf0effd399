import { type Message, textOf, textParts, toolCallsOf } from "../../api/entries.ts";
import { rewriteItems } from "../../objects/session/inbox.ts";
import { emptyOutput } from "../../objects/session/outputs.ts";
import type { Session } from "../../objects/session/session.ts";
import { defuse } from "../../objects/session/subagents/parent/event.ts";
import { rewriteEntries } from "../../objects/session/transcript.ts";

/** How an erased session is recognised. */
export interface Traces {
  /** Whether a text, such as a tool's JSON, names it or one of its tasks. */
  mentions(text: string): boolean;
}

const ERASED = "[Runtime] This came from a session that has been erased.";
/** The tools that give another session's text. A spawn gives only ids, which the model needs. */
const READS_SESSIONS = /^(sessions?_(?!spawn)|subagents$|agents_wait$)/;
const CUT_OFF = /call read_more with \{"id":(\d+),"offset":\d+\}/;
const COMPARED_CHARS = 200;

function isCopy(message: Message, { mentions }: Traces): boolean {
  if (message.role === "tool") return READS_SESSIONS.test(message.name) && mentions(textOf(message));
  const source = message.role === "user" ? message.source : undefined;
  return (source?.kind === "announce" || source?.kind === "session") && mentions(JSON.stringify(source));
}

/**
 * Puts a note in place of each message that came from the erased session, in the transcript and in the inbox. The
 * entries stay, so every tool call keeps its result. True if there was one.
 */
export function eraseMessages(session: Session, traces: Traces): boolean {
  const outputIds = new Set<string>();
  /** The calls of the latest reply that read on in a text which was cut. */
  let readingOn: string[] = [];
  let hasErased = false;

  const erase = <M extends Message>(message: M): M => {
    if (message.role === "assistant") {
      const calls = toolCallsOf(message).filter(({ name }) => name === "read_more");
      readingOn = calls
        .filter(({ input }) => outputIds.has(/"id"\D{0,20}(\d+)/.exec(input)?.[1] ?? ""))
        .map(({ id }) => id);
    }
    if (!isCopy(message, traces) && !(message.role === "tool" && readingOn.includes(message.callId))) return message;
    const text = textOf(message);
    const id = CUT_OFF.exec(text)?.[1];
    if (id) outputIds.add(id);
    // In a fork the number is of the requester's outputs, and here it may be another text's.
    const isWhole = (whole: string): boolean => defuse(text).includes(defuse(whole).slice(0, COMPARED_CHARS));
    if (id) emptyOutput(session, Number(id), isWhole);
    hasErased ||= text !== ERASED;
    return { ...message, parts: textParts(ERASED) };
  };

  rewriteEntries(session, erase);
  rewriteItems(session, erase);
  return hasErased;
}
