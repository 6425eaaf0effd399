import type { Entry } from "../../../api/entries.ts";
import type { RunEnding } from "../../../api/records.ts";
import type { Feed } from "../data/feed.ts";

const WORDS = { error: "failed", timeout: "timed out", killed: "was stopped", unknown: "was cut off" };

function wordsFor(ending: RunEnding | undefined): string | undefined {
  if (!ending || ending.outcome === "success") return undefined;
  return `The turn ${WORDS[ending.outcome]}. ${ending.error ?? ""}`.trim();
}

/** How the turn before this entry ended, if it did so badly and in the same conversation. */
export function endingBefore(entry: Entry, { session }: Feed): string | undefined {
  return entry.role === "user" && entry.seq !== session?.firstSeq ? wordsFor(entry.previousRun) : undefined;
}

/** The same for the turn that the conversation ends with. */
export function lastEnding({ shown, session }: Feed): string | undefined {
  return shown.at(-1)?.runId === session?.lastRun?.runId ? wordsFor(session?.lastRun) : undefined;
}
