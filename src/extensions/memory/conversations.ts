// Each session indexes and searches its own transcript, so it decides who may look, and the index is erased with it.
import { z } from "zod";
import { type Address, sessionAddress, TENANT } from "../../actor/address.ts";
import { defineCell, defineTables } from "../../actor/db.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import type { Entry } from "../../api/entries.ts";
import { hideSecrets } from "../../config/secrets.ts";
import { limits } from "../../limits/index.ts";
import { otherSessionErased } from "../../objects/session/hooks.ts";
import { spoken } from "../../objects/session/reads.ts";
import type { Session } from "../../objects/session/session.ts";
import { publishTree } from "../../objects/session/subagents/parent/publish-tree.ts";
import {
  assertVisible,
  canSee,
  targetOf,
  type Viewer,
  viewerOf,
  visibleAgents,
} from "../../objects/session/tools/sessions/visibility.ts";
import { defineTool, jsonResult } from "../../objects/session/tools/tool.ts";
import { lowered } from "../../objects/session/tools/warnings.ts";
import { storedLines } from "../../objects/session/transcript.ts";
import { listSessions } from "../../objects/tenant/protocol.ts";
import { Refusal } from "../../refusal.ts";
import { wholeCharacters } from "../../text/cut.ts";
import { redactCredentials } from "../../text/redact.ts";
import { memoryLimits } from "./limits.ts";
import { pause } from "./pause.ts";
import { allWords, fold, indexedText, TOKENIZER, wordsOf } from "./terms.ts";

interface Hit {
  sessionKey: string;
  sessionId: string;
  messageId: string;
  timestamp: number;
  role: Entry["role"];
  snippet: string;
  /** 1 where the query stands as it was written, and 0.5 where only its words do. */
  score: number;
}

const searchTranscript = defineCall<{ viewer: Viewer; query: string; limit: number }, Hit[]>("memory.searchTranscript");

/** A row's id is its entry's `seq`. The index keeps no copy of the text, and no row for each message. */
const tables = defineTables("memory.transcript", [
  `CREATE VIRTUAL TABLE transcript_words USING fts5(words, content = '', columnsize = 0, ${TOKENIZER})`,
]);
const indexedThrough = defineCell<number>("memory.indexedThrough");

const SLICE_CHARS = 256 * 1024;
/** The latest matches of one session, among which the best are chosen. */
const CANDIDATES = 100;
const SNIPPET_CHARS = 300;
const SESSIONS_AT_ONCE = 20;

/** What a person or the assistant said in the entry. A secret can be neither shown nor searched for. */
function saidIn(session: Session, entry: Entry): string {
  return redactCredentials(hideSecrets(spoken(entry)[0]?.text ?? "", session.tenant)).text;
}

/** Indexes the next entries, and tells whether more wait. */
function indexSlice(session: Session): boolean {
  const { db, state } = session;
  let chars = 0;
  for (const { seq, json } of storedLines(session, (db.get(indexedThrough) ?? 0) + 1, state.lastSeq)) {
    const text = saidIn(session, JSON.parse(json));
    if (text)
      db.run(
        tables,
        "INSERT INTO transcript_words (rowid, words) VALUES (?, ?)",
        seq,
        indexedText(text).slice(0, limits.rowChars),
      );
    db.set(indexedThrough, seq);
    chars += json.length;
    if (chars > SLICE_CHARS) return true;
  }
  return false;
}

/** The part of the text around the first of these that it holds. Folding seldom changes a text's length by much. */
function snippetOf(text: string, folded: string, sought: string[]): string {
  const at = sought.map((it) => folded.indexOf(it)).find((index) => index >= 0) ?? 0;
  const start = wholeCharacters(text, Math.max(0, Math.min(at - SNIPPET_CHARS / 3, text.length - SNIPPET_CHARS)));
  const end = wholeCharacters(text, start + SNIPPET_CHARS);
  return `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
}

const bestFirst = (a: Hit, b: Hit): number => b.score - a.score || b.timestamp - a.timestamp;

async function searchOwn(session: Session, viewer: Viewer, query: string): Promise<Hit[]> {
  while (session.db.transact(() => indexSlice(session))) await pause(session);
  const match = allWords(query);
  const select = "SELECT rowid AS seq FROM transcript_words WHERE transcript_words MATCH ? ORDER BY rowid DESC LIMIT ?";
  const found = match ? session.db.all<{ seq: number }>(tables, select, match, CANDIDATES) : [];
  // The question that led to the search would be its best result.
  const askingRun = viewer.key === session.key ? session.run?.id : undefined;
  const phrase = fold(query);
  const sought = [phrase, ...wordsOf(query).map(({ word }) => word)];
  return found
    .flatMap(({ seq }) => [...storedLines(session, seq, seq)])
    .flatMap(({ seq, sessionId, json }) => {
      const entry: Entry = JSON.parse(json);
      if (askingRun && entry.runId === askingRun) return [];
      const text = saidIn(session, entry);
      const folded = fold(text);
      const place = { sessionKey: session.key, sessionId, messageId: String(seq), timestamp: entry.atMs };
      return {
        ...place,
        role: entry.role,
        snippet: snippetOf(text, folded, sought),
        score: folded.includes(phrase) ? 1 : 0.5,
      };
    });
}

export const transcriptHandlers: Handlers<Session> = [
  // That session's messages here have been replaced, and the index still has their words.
  otherSessionErased.handle(({ db }: Session) => {
    if (!db.get(indexedThrough)) return;
    db.run(tables, "INSERT INTO transcript_words (transcript_words) VALUES ('delete-all')");
    db.set(indexedThrough, undefined);
  }),

  searchTranscript.handle(async (session: Session, { viewer, query, limit }) => {
    assertVisible(session, viewer);
    const hits = (await searchOwn(session, viewer, query)).sort(bestFirst);
    // A client that sends its whole history with each request has stored the same messages many times.
    return [...Map.groupBy(hits, ({ snippet }) => snippet).values()].map(([hit]) => hit as Hit).slice(0, limit);
  }),
];

async function visibleSessions(session: Session): Promise<{ addresses: Address[]; hasMore: boolean }> {
  const { config } = session;
  const viewer = viewerOf(session);
  await publishTree(session);
  const within = { tree: viewer.key, agentIds: visibleAgents(config, viewer) };
  const filter = { within, includeArchived: true, limit: memoryLimits.searchedSessions };
  const { data, next } = await session.ask(TENANT, listSessions, filter);
  const others = data.filter((record) => record.key !== viewer.key && canSee(config, viewer, record));
  const keys = [viewer.key, ...others.map(({ key }) => key)];
  return { addresses: keys.map(sessionAddress), hasMore: next !== null && others.length > 0 };
}

/** Until then a model has all that it could find before it, or its children's results. */
function seesMoreThanItsContext(session: Session): boolean {
  const { firstSeq, compacted } = session.state;
  return firstSeq > 1 || compacted !== undefined || visibleAgents(session.config, viewerOf(session)).length > 0;
}

export const sessionsSearchTool = defineTool({
  name: "sessions_search",
  description:
    "Find messages that hold all of the query's words, in the conversations that you may see, earlier ones too. " +
    "sessions_history with a result's sessionKey and messageId shows what surrounds it.",
  brief: { description: "Search past conversations by words." },
  rare: true,
  offered: seesMoreThanItsContext,
  parameters: z.object({
    query: z.string().trim().min(1).max(memoryLimits.memoryQueryChars),
    sessionKey: z.string().optional().describe("Only this session"),
    limit: z.int().min(0).optional(),
  }),
  warnings: ({ limit }) => lowered("limit", limit, memoryLimits.memoryResults),
  repeatable: true,
  async execute({ query, sessionKey, limit: wanted }, { session, signal }) {
    const limit = Math.min(wanted || 10, memoryLimits.memoryResults);
    const request = { viewer: viewerOf(session), query, limit: limit + 1 };
    const { addresses, hasMore } = sessionKey
      ? { addresses: [await targetOf(session, sessionKey)], hasMore: false }
      : await visibleSessions(session);
    const search = (address: Address): Promise<Hit[]> =>
      session.ask(address, searchTranscript, request).catch((error) => {
        // A listed session may have been erased since.
        if (!sessionKey && error instanceof Refusal && error.status < 429) return [];
        throw error;
      });
    const hits: Hit[] = [];
    for (let start = 0; start < addresses.length; start += SESSIONS_AT_ONCE) {
      signal.throwIfAborted();
      hits.push(...(await Promise.all(addresses.slice(start, start + SESSIONS_AT_ONCE).map(search))).flat());
    }
    const warning = `Only the ${memoryLimits.searchedSessions} latest sessions were searched. Name an older one in sessionKey.`;
    return jsonResult({
      results: hits.sort(bestFirst).slice(0, limit),
      ...(hits.length > limit && { truncated: true }),
      ...(hasMore && { warning }),
    });
  },
});
