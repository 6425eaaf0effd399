import { type Entry, filesOf, type Message, PDF_PAGE_TOKENS, withoutPdfs } from "../../../api/entries.ts";
import { wholeCharacters } from "../../../text/cut.ts";
import type { Session } from "../session.ts";
import type { SeqRange } from "../state.ts";
import { readEntries, readEntry } from "../transcript.ts";

/** On the low side for English, so that an estimate errs high. A provider's context error corrects the rest. */
export const CHARS_PER_TOKEN = 3.5;
export const IMAGE_TOKENS = 1600;
const MESSAGE_TOKENS = 5;
const SHORTEST_TRIM_CHARS = 200;

/** Takes the entries from `fromSeq` to the latest out of the model's context. The transcript keeps them. */
export function leaveOut(session: Session, fromSeq: number): void {
  const { leftOut = [], compacted, firstSeq, lastSeq } = session.state;
  const ranges = leftOut.filter(({ toSeq }) => toSeq >= (compacted?.fromSeq ?? firstSeq));
  const adjoining = ranges.at(-1)?.toSeq === fromSeq - 1 ? ranges.pop() : undefined;
  session.update({ leftOut: [...ranges, { fromSeq: adjoining?.fromSeq ?? fromSeq, toSeq: lastSeq }] });
}

/** The parts of a range that have not been left out. */
export function keptRanges({ state }: Session, { fromSeq, toSeq }: SeqRange): SeqRange[] {
  const gaps = state.leftOut ?? [];
  return [undefined, ...gaps]
    .map((before, index) => ({
      fromSeq: Math.max(fromSeq, (before?.toSeq ?? 0) + 1),
      toSeq: Math.min(toSeq, (gaps[index]?.fromSeq ?? Infinity) - 1),
    }))
    .filter((range) => range.fromSeq <= range.toSeq);
}

export function keptEntries(session: Session, range: SeqRange): Entry[] {
  return keptRanges(session, range).flatMap(({ fromSeq, toSeq }) => readEntries(session, fromSeq, toSeq));
}

/** What the model sees of the transcript: the latest summary, and what it does not cover. */
export function loadContext(session: Session): Entry[] {
  const { compacted, firstSeq, lastSeq } = session.state;
  const entries = keptEntries(session, { fromSeq: compacted?.fromSeq ?? firstSeq, toSeq: lastSeq });
  if (!compacted) return entries;
  const rest = entries.filter((entry) => entry.role !== "user" || entry.source.kind !== "summary");
  return [readEntry(session, compacted.summarySeq) as Entry, ...rest];
}

export function tokensOf(messages: readonly Message[]): number {
  let tokens = 0;
  for (const { parts } of messages) {
    tokens += MESSAGE_TOKENS;
    for (const part of parts) {
      if (part.type === "image") tokens += IMAGE_TOKENS;
      else if (part.type === "text" && part.file?.pdf) tokens += part.file.pdf.pages * PDF_PAGE_TOKENS;
      else tokens += (part.type === "toolCall" ? part.input.length + 40 : part.text.length) / CHARS_PER_TOKEN;
    }
  }
  return Math.ceil(tokens);
}

/** The images, and the PDFs that are sent as they are. */
export function imageChars(messages: readonly Message[]): number {
  let chars = 0;
  for (const { parts } of messages) for (const part of parts) if (part.type === "image") chars += part.base64.length;
  for (const { pdf } of messages.flatMap(filesOf)) chars += pdf?.base64.length ?? 0;
  return chars;
}

/** Keeps the start and the end, where a tool's or a child's text says how to read on. */
export function trimMiddle(text: string, chars: number): string {
  if (text.length <= chars) return text;
  const head = text.slice(0, wholeCharacters(text, Math.floor(chars * 0.7)));
  const tail = text.slice(wholeCharacters(text, text.length - Math.floor(chars * 0.3)));
  return `${head}\n[… ${text.length - head.length - tail.length} characters trimmed to fit the context …]\n${tail}`;
}

/** Cuts the longest texts to one length, the greatest at which all of it fits. The transcript keeps them whole. */
export function trimToFit(messages: readonly Message[], budgetTokens: number): Message[] {
  let fitted = [...messages];
  for (let chars = budgetTokens * CHARS_PER_TOKEN; tokensOf(fitted) > budgetTokens && chars >= SHORTEST_TRIM_CHARS; ) {
    fitted = messages.map(withoutPdfs).map((message) => {
      const parts = message.parts.map((part) =>
        part.type === "text" ? { ...part, text: trimMiddle(part.text, chars) } : part,
      );
      return { ...message, parts } as Message;
    });
    chars *= 0.85;
  }
  return fitted;
}
