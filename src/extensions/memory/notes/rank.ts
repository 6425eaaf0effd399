import type { Actor } from "../../../actor/actor.ts";
import { pause } from "../pause.ts";
import { anyWord } from "../terms.ts";
import { cosine, unpackVector } from "../vectors.ts";
import { tables } from "./index-store.ts";
import type { NoteHit, NoteSearch } from "./protocol.ts";

/** From 0 to 1, by the passage's id. */
type Scores = Map<number, number>;

const KEYWORD_CANDIDATES = 200;
const VECTORS_PER_SLICE = 1000;
/** The best keyword match closes this share of the gap between a passage's similarity and 1. */
const KEYWORD_WEIGHT = 0.3;

/** BM25, as a share of the best match's. */
function keywordScores({ db }: Actor, query: string): Scores {
  const match = anyWord(query);
  const select = "SELECT rowid AS id, rank FROM passage_words WHERE passage_words MATCH ? ORDER BY rank LIMIT ?";
  const rows = match ? db.all<{ id: number; rank: number }>(tables, select, match, KEYWORD_CANDIDATES) : [];
  return new Map(rows.map(({ id, rank }) => [id, rank / (rows[0]?.rank ?? rank)]));
}

async function similarities(actor: Actor, { model, vector }: NonNullable<NoteSearch["embedding"]>): Promise<Scores> {
  const query = unpackVector(vector);
  const select = "SELECT id, vector FROM passages WHERE id > ? AND model = ? AND text NOTNULL ORDER BY id LIMIT ?";
  const scores: Scores = new Map();
  for (let after = 0; ; await pause(actor)) {
    const rows = actor.db.all<{ id: number; vector: string }>(tables, select, after, model, VECTORS_PER_SLICE);
    for (const row of rows) {
      scores.set(row.id, Math.max(0, cosine(query, unpackVector(row.vector))));
      after = row.id;
    }
    if (rows.length < VECTORS_PER_SLICE) return scores;
  }
}

/** A passage that has no vector yet is taken to be as similar as the closest one, in the measure of its keywords. */
function joined(similar: Scores, keywords: Scores): Scores {
  if (similar.size === 0) return keywords;
  const closest = similar.values().reduce((most, score) => Math.max(most, score), 0);
  for (const [id, score] of keywords) {
    const similarity = similar.get(id) ?? closest * score;
    similar.set(id, similarity + (1 - similarity) * KEYWORD_WEIGHT * score);
  }
  return similar;
}

/** The best passages for a query, by its words and, where it has an embedding, by its meaning. */
export async function rankPassages(
  actor: Actor,
  { query, embedding, limit, minScore }: NoteSearch,
): Promise<NoteHit[]> {
  const similar: Scores = embedding ? await similarities(actor, embedding) : new Map();
  const select = "SELECT path, startLine, endLine, text FROM passages WHERE id = ? AND text NOTNULL";
  return [...joined(similar, keywordScores(actor, query))]
    .filter(([, score]) => score >= minScore)
    .sort(([, a], [, b]) => b - a)
    .slice(0, limit)
    .flatMap(([id, score]) => actor.db.all<NoteHit>(tables, select, id).map((passage) => ({ ...passage, score })));
}
