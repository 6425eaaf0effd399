import { z } from "zod";
import { defineCall, type Handlers } from "../../../../actor/handlers.ts";
import type { Entry } from "../../../../api/entries.ts";
import { hideSecrets } from "../../../../config/secrets.ts";
import { limits } from "../../../../limits/index.ts";
import { wholeCharacters } from "../../../../text/cut.ts";
import { redactCredentials } from "../../../../text/redact.ts";
import { sanitise } from "../../../../text/sanitise.ts";
import type { Session } from "../../session.ts";
import { earlierTranscript, newestFirst, readEntries, storedLines } from "../../transcript.ts";
import { defineTool, jsonResult, type Tool } from "../tool.ts";
import { lowered } from "../warnings.ts";
import { assertVisible, targetOf, type Viewer, viewerOf } from "./visibility.ts";

interface HistoryRow {
  seq: number;
  role: Entry["role"];
  timestamp: number;
  /** For a message in the user's role that no person wrote. */
  source?: string;
  tool?: string;
  text: string;
}

export interface History {
  sessionKey: string;
  messages: HistoryRow[];
  truncated: boolean;
  droppedMessages: boolean;
  contentTruncated: boolean;
  contentRedacted: boolean;
  bytes: number;
}

interface HistoryRequest {
  viewer?: Viewer;
  limit: number;
  includeTools: boolean;
  /** The `seq` of an entry, in any of the session's conversations, that the messages are to surround. */
  around?: number | undefined;
}

/** Without a `viewer` it is for a command, whose sender has been authorised. */
export const readHistory = defineCall<HistoryRequest, History>("session.history");

const OMITTED = "[sessions_history omitted: message too large]";
/** A transcript that is all tool calls is not read to its start for a few visible rows. */
const SCANNED_ENTRIES = 2000;

function bytesOf(value: unknown): number {
  return new TextEncoder().encode(JSON.stringify(value)).length;
}

function blocksOf(entry: Entry, includeTools: boolean): string[] {
  if (entry.role === "tool" && !includeTools) return [];
  return entry.parts.flatMap((part) => {
    if (part.type === "toolCall") return includeTools ? `[called ${part.name} with ${part.input}]` : [];
    if (part.type !== "text") return part.type === "image" ? "[image]" : [];
    return (entry.role === "assistant" ? sanitise(part.text) : part.text).trim() || [];
  });
}

/** At most `limit` entries with that one in their middle, the newest first, and none of another conversation. */
function entriesAround(session: Session, seq: number, limit: number): Entry[] {
  const [line] = storedLines(session, seq, seq);
  if (line?.seq !== seq) return [];
  const { firstSeq, lastSeq } = earlierTranscript(session, line.sessionId) ?? session.state;
  const fromSeq = seq - Math.floor((limit - 1) / 2);
  return readEntries(session, Math.max(firstSeq, fromSeq), Math.min(lastSeq, fromSeq + limit - 1)).reverse();
}

function history(session: Session, { limit, includeTools, around }: HistoryRequest): History {
  const flags = { droppedMessages: false, contentTruncated: false, contentRedacted: false };
  const clean = (block: string): string => {
    const { text } = redactCredentials(hideSecrets(block, session.tenant));
    flags.contentRedacted ||= text !== block;
    if (text.length <= limits.historyBlockChars) return text;
    flags.contentTruncated = true;
    return `${text.slice(0, wholeCharacters(text, limits.historyBlockChars))}\n…(truncated)…`;
  };
  const messages: HistoryRow[] = [];
  let [bytes, scanned] = [0, 0];
  for (const entry of around ? entriesAround(session, around, limit) : newestFirst(session)) {
    const blocks = blocksOf(entry, includeTools);
    flags.droppedMessages = ++scanned > SCANNED_ENTRIES || (blocks.length > 0 && messages.length === limit);
    if (flags.droppedMessages) break;
    if (blocks.length === 0) continue;
    const source = entry.role === "user" && entry.source.kind !== "user" ? entry.source.kind : undefined;
    const tool = entry.role === "tool" ? entry.name : undefined;
    const row = {
      seq: entry.seq,
      role: entry.role,
      timestamp: entry.atMs,
      source,
      tool,
      text: blocks.map(clean).join("\n"),
    };
    if (bytesOf(row) > limits.historyRowBytes) [row.text, flags.contentTruncated] = [OMITTED, true];
    bytes += bytesOf(row) + 1;
    flags.droppedMessages = bytes >= limits.historyBytes;
    if (flags.droppedMessages) break;
    messages.unshift(row);
  }
  const truncated = flags.droppedMessages || flags.contentTruncated;
  return { sessionKey: session.key, messages, truncated, ...flags, bytes: bytesOf(messages) };
}

export const historyTool: Tool = defineTool({
  name: "sessions_history",
  description: "Read a session's latest messages, filtered and bounded.",
  parameters: z.object({
    sessionKey: z.string().describe("A session key or id"),
    limit: z.int().min(0).optional(),
    includeTools: z.boolean().optional(),
    messageId: z
      .string()
      .regex(/^\d{1,15}$/)
      .optional()
      .describe("From sessions_search, to read around that message"),
  }),
  brief: { description: "Read a session's messages." },
  rare: true,
  warnings: ({ limit }) => lowered("limit", limit, limits.historyRows),
  repeatable: true,
  parallel: true,
  async execute({ sessionKey, limit, includeTools = false, messageId }, { session }) {
    const around = Number(messageId) || undefined;
    const rows = Math.min(limit || (around ? 20 : 50), limits.historyRows);
    const request = { viewer: viewerOf(session), limit: rows, includeTools, around };
    return jsonResult(await session.ask(await targetOf(session, sessionKey), readHistory, request));
  },
});

export const historyHandlers: Handlers<Session> = [
  readHistory.handle((session: Session, request) => {
    if (request.viewer) assertVisible(session, request.viewer);
    return history(session, request);
  }),
];
