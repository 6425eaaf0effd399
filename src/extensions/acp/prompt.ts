import type { ContentBlock } from "@agentclientprotocol/sdk";
import { type Entry, type ImagePart, textOf } from "../../api/entries.ts";
import { readInbox } from "../../objects/session/inbox.ts";
import type { Session } from "../../objects/session/session.ts";
import { readEntries } from "../../objects/session/transcript.ts";
import { appendRuntimeNote } from "../../objects/session/turn/finish.ts";
import type { Link } from "./link.ts";
import { harnessState, updateHarness } from "./state.ts";

const RESUMED =
  "The connection to you was lost while you worked. Check what you have done already, do not repeat it, and finish the work.";
const IN_DOUBT =
  "The connection to you was lost as the message below was sent. If you have it already, this is the same one: do not repeat what you have done for it.";

const NO_IMAGES = "\n[An image was attached, which you cannot receive.]";
const END_ON_JSON = "End on a message of JSON alone, which fits this JSON Schema:";

function messagesBetween(session: Session, fromSeq: number, toSeq: number): Entry[] {
  return readEntries(session, fromSeq, toSeq).filter(({ role, runId }) => role === "user" && runId === session.run?.id);
}

function joined(messages: Entry[]): string {
  return messages.map(textOf).join("\n\n");
}

/**
 * Gives what the harness has not been sent, and stores that it has. A prompt whose answer was lost is not sent
 * again: a note takes its place, which quotes it only if the harness gave no sign of having it.
 */
export function takePrompt(session: Session, link: Link): ContentBlock[] {
  const { sentSeq, unanswered } = harnessState(session);
  const schema = session.run?.extras.outputSchema;
  if (unanswered?.heard) {
    appendRuntimeNote(session, RESUMED);
  } else if (unanswered) {
    appendRuntimeNote(session, `${IN_DOUBT}\n\n${joined(messagesBetween(session, unanswered.fromSeq, sentSeq))}`);
  } else if (schema && sentSeq === 0) {
    appendRuntimeNote(session, `${END_ON_JSON}\n${JSON.stringify(schema)}`);
  }
  readInbox(session);
  const { lastSeq } = session.state;
  const messages = messagesBetween(session, sentSeq + 1, lastSeq);
  updateHarness(session, { remote: link.remote, sentSeq: lastSeq, unanswered: { fromSeq: sentSeq + 1, heard: false } });
  const images = messages.flatMap(({ parts }) => parts.flatMap((part) => (part.type === "image" ? [part] : [])));
  const show = ({ mediaType: mimeType, base64: data }: ImagePart): ContentBlock =>
    link.takesImages ? { type: "image", mimeType, data } : { type: "text", text: NO_IMAGES };
  return [{ type: "text", text: joined(messages) }, ...images.map(show)];
}
