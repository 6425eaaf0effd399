import { z } from "zod";
import { hideSecrets } from "../../../config/secrets.ts";
import { limits } from "../../../limits/index.ts";
import type { Session } from "../../../objects/session/session.ts";
import { ownWorkspace } from "../../../objects/session/tools/files/workspace.ts";
import { defineTool, errorResult, jsonResult } from "../../../objects/session/tools/tool.ts";
import { lowered } from "../../../objects/session/tools/warnings.ts";
import { promptFilesOf } from "../../../objects/session/turn/prompt-files.ts";
import { NOTES_FOLDER, resolvePath } from "../../../objects/workspace/paths.ts";
import { readFile } from "../../../objects/workspace/protocol.ts";
import { messageOf, Refusal } from "../../../refusal.ts";
import { cutWithMark } from "../../../text/cut.ts";
import { searchSettings } from "../config.ts";
import { type Embedder, embedderFor } from "../embeddings.ts";
import { memoryLimits } from "../limits.ts";
import { unpackVector } from "../vectors.ts";
import { isNote, linesOf } from "./passages.ts";
import { indexNotes, listUnembedded, type NoteSearch, searchNotes, storeVectors } from "./protocol.ts";

const DEFAULT_LINES = 200;
/** Leaves room for JSON's escapes, so that an excerpt is seldom cut again. */
const EXCERPT_CHARS = limits.resultChars * 0.8;

const settingsOf = ({ config, state }: Session) => searchSettings(config, state.agentId);

/** `USER.md` alone needs no search, since every prompt has it. */
function hasNotes(session: Session): boolean {
  const files = promptFilesOf(session);
  return Boolean(files["MEMORY.md"] || files[NOTES_FOLDER]);
}

const common = {
  available: (session: Session) => settingsOf(session).enabled !== false,
  offered: (session: Session) => settingsOf(session).enabled === true || hasNotes(session),
  repeatable: true,
};

/** Embeds the passages that have no vector of this model. Tells whether none is left. */
async function embedPassages(session: Session, embedder: Embedder, model: string): Promise<boolean> {
  const workspace = ownWorkspace(session);
  for (let done = 0; ; done += embedder.batch) {
    const passages = await session.ask(workspace, listUnembedded, { model, limit: embedder.batch });
    if (passages.length === 0 || done >= memoryLimits.embeddedPassages) return passages.length === 0;
    const packed = await embedder.embed(
      passages.map(({ text }) => text),
      "document",
    );
    const vectors = passages.map(({ id, digest }, index) => ({ id, digest, vector: packed[index] as string }));
    await session.ask(workspace, storeVectors, { model, vectors });
  }
}

/** A provider that fails does not fail the search: it goes on with what there is, and says so. */
async function embedAll(
  session: Session,
  query: string,
  signal: AbortSignal,
): Promise<{ embedding?: NoteSearch["embedding"]; isComplete: boolean; problem?: string }> {
  const embedder = embedderFor(session, settingsOf(session), signal);
  if (!embedder) return { isComplete: true };
  let embedding: NoteSearch["embedding"];
  try {
    const [vector = ""] = await embedder.embed([query], "query");
    embedding = { model: `${embedder.ref}/${unpackVector(vector).length}`, vector };
    return { embedding, isComplete: await embedPassages(session, embedder, embedding.model) };
  } catch (error) {
    signal.throwIfAborted();
    const cause = cutWithMark(hideSecrets(messageOf(error), session.tenant), 400);
    const searched = embedding ? "some notes were" : "the notes were";
    return {
      embedding,
      isComplete: true,
      problem: `${embedder.ref} failed, so ${searched} searched by keywords alone. ${cause}`,
    };
  }
}

export const memorySearchTool = defineTool({
  ...common,
  name: "memory_search",
  description:
    "Search your notes in MEMORY.md, USER.md and memory/. Do so before you answer about earlier work, decisions, dates, people or preferences.",
  brief: { description: "Search your notes before you answer about earlier work, people or preferences." },
  parameters: z.object({
    query: z.string().trim().min(1).max(memoryLimits.memoryQueryChars),
    maxResults: z.int().min(0).optional(),
    minScore: z.number().optional().describe("From 0 to 1"),
  }),
  warnings: ({ maxResults }) => lowered("maxResults", maxResults, memoryLimits.memoryResults),
  async execute({ query, ...given }, { session, signal }) {
    const { maxResults = 6, minScore = 0.1 } = settingsOf(session).query ?? {};
    const workspace = ownWorkspace(session);
    // Notes from a compaction may still be on their way.
    await session.sender.drained(workspace);
    const index = await session.ask(workspace, indexNotes, undefined);
    const { embedding, isComplete, problem } = await embedAll(session, query, signal);
    const limit = Math.min(given.maxResults || maxResults, memoryLimits.memoryResults);
    const search = { query, embedding, limit, minScore: given.minScore ?? minScore };
    const hits = await session.ask(workspace, searchNotes, search);
    const warning = [
      problem,
      !(index.isComplete && isComplete) && "Not all notes are indexed yet. Search again to go on.",
      ...index.tooLong.map((path) => `Only the first ${memoryLimits.noteBytes} bytes of ${path} are searched.`),
    ].filter(Boolean);
    return jsonResult({
      results: hits.map(({ text, score, ...place }) => ({ ...place, score: Number(score.toFixed(3)), snippet: text })),
      mode: embedding ? "hybrid" : "keyword",
      ...(warning.length > 0 && { warning: warning.join(" ") }),
    });
  },
});

export const memoryGetTool = defineTool({
  ...common,
  name: "memory_get",
  description: "Read lines of MEMORY.md, USER.md or a note in memory/.",
  brief: { description: "Read a note.", parameters: ["from", "lines"] },
  parameters: z.object({
    path: z.string(),
    from: z.int().min(0).optional().describe("First line, from 1"),
    lines: z.int().min(0).optional(),
  }),
  warnings: ({ lines }) => lowered("lines", lines, limits.readLines),
  parallel: true,
  async execute({ path: written, from, lines }, { session }) {
    const path = resolvePath(written);
    if (!isNote(path)) return errorResult(`${path} is no note. Notes are MEMORY.md, USER.md and memory/**/*.md.`);
    try {
      const { bytes } = await session.ask(ownWorkspace(session), readFile, { path });
      const count = Math.min(lines || DEFAULT_LINES, limits.readLines);
      return jsonResult({ status: "ok", path, ...excerptOf(new TextDecoder().decode(bytes), from || 1, count) });
    } catch (error) {
      // Models look for today's note before there is one.
      if (error instanceof Refusal && error.type === "not_found")
        return jsonResult({ status: "not_found", path, text: "" });
      throw error;
    }
  },
});

function excerptOf(note: string, from: number, count: number): object {
  const all = linesOf(note);
  let chars = 0;
  const shown = all.slice(from - 1, from - 1 + count).filter((line, index) => {
    chars += line.length + 1;
    return index === 0 || chars <= EXCERPT_CHARS;
  });
  const nextFrom = from + shown.length;
  return {
    text: shown.join("\n"),
    from,
    lines: shown.length,
    ...(nextFrom <= all.length && { truncated: true, nextFrom }),
  };
}
