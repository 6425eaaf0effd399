import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { Client } from "../../src/cli/client.ts";
import { putFile } from "../../src/cli/files.ts";
import { median } from "../measure.ts";
import { withRuntime } from "../runtime.ts";
import { FACTS, FILLER } from "./facts.ts";

const SIZES = [1000, 10_000];
const RECALL_NOTES = 1000;
const LINES_PER_NOTE = 4;
/** That of OpenAI's small model. */
const DIMENSIONS = 1536;

interface Found {
  results: { snippet: string }[];
  warning?: string;
}

export interface Recall {
  search: string;
  questions: string;
  /** Of the questions, those whose fact is in the first result, and in any of the six. */
  first: number;
  any: number;
}

export interface Times {
  search: string;
  notes: number;
  /** Until a search says that all is indexed. */
  indexMs: number;
  /** Medians. */
  searchMs: number;
  afterWriteMs: number;
}

/** A day's note. The facts are spread evenly over the notes, each among lines that have nothing to do with it. */
function noteAt(index: number, count: number): { path: string; text: string } {
  const date = new Date(Date.UTC(2026, 0, 1 - index)).toISOString().slice(0, 10);
  const lines = Array.from({ length: LINES_PER_NOTE }, (_, line) => {
    let rest = (index * LINES_PER_NOTE + line) * 7919;
    const [verb, subject, person, ending] = Object.values(FILLER).map((words) => {
      const word = words[rest % words.length];
      rest = Math.floor(rest / words.length);
      return word;
    });
    return `${verb} ${subject} with ${person}; ${ending}.`;
  });
  const factIndex = index / (count / FACTS.length);
  const [fact] = FACTS[factIndex] ?? [];
  if (fact) lines[factIndex % LINES_PER_NOTE] = fact;
  return { path: `memory/${date}.md`, text: `# ${date}\n\n${lines.map((line) => `- ${line}\n`).join("")}` };
}

async function writeNote(tenant: Client, { path, text }: { path: string; text: string }): Promise<void> {
  await putFile(tenant, "main", path, Buffer.from(text));
}

async function withNotes(count: number, work: (tenant: Client) => Promise<void>): Promise<void> {
  await withRuntime(async (runtime) => {
    const request = { id: "measured", config: {}, quotas: { requestsPerMinute: 1_000_000 } };
    const { key } = await new Client(runtime.url, runtime.adminKey).post<{ key: string }>("/admin/tenants", request);
    const tenant = new Client(runtime.url, key);
    const indexes = Array(count).keys();
    const write = async (): Promise<void> => {
      for (const index of indexes) await writeNote(tenant, noteAt(index, count));
    };
    await Promise.all(Array.from({ length: 16 }, write));
    await work(tenant);
  });
}

async function search(tenant: Client, query: string): Promise<Found> {
  const request = { tool: "memory_search", args: { query } };
  const { details } = (await tenant.post<{ result: { details: Found } }>("/tools/invoke", request)).result;
  if (!details.results || details.warning?.includes("failed")) throw new Error(JSON.stringify(details));
  return details;
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

/** Sets the provider, and gives the time until all notes are indexed for it. */
async function prepare(tenant: Client, baseUrl: string | undefined): Promise<number> {
  const settings = baseUrl ? { provider: "openai-compatible", model: "measured", remote: { baseUrl } } : {};
  await tenant.put("/v1/config", { memory: { search: settings } });
  return timed(async () => {
    while ((await search(tenant, "anything")).warning);
  });
}

const nameOf = (baseUrl: string | undefined): string => (baseUrl ? "With embeddings" : "Keywords");

export async function measureRecall(embeddingsUrl: string | undefined): Promise<Recall[]> {
  const recalls: Recall[] = [];
  await withNotes(RECALL_NOTES, async (tenant) => {
    for (const baseUrl of new Set([undefined, embeddingsUrl])) {
      await prepare(tenant, baseUrl);
      for (const [questions, column] of [
        ["Reworded", 1],
        ["The note's words", 2],
      ] as const) {
        const ranks: number[] = [];
        for (const row of FACTS)
          ranks.push((await search(tenant, row[column])).results.findIndex(({ snippet }) => snippet.includes(row[0])));
        const [first, any] = [ranks.filter((rank) => rank === 0).length, ranks.filter((rank) => rank >= 0).length];
        recalls.push({ search: nameOf(baseUrl), questions, first, any });
      }
    }
  });
  return recalls;
}

/** It answers at once, with any vector, so that the times are Covey's own. */
async function serveInstantEmbeddings(): Promise<{ url: string; close(): void }> {
  const vector = JSON.stringify(Array.from({ length: DIMENSIONS }, (_, index) => Number(Math.sin(index).toFixed(8))));
  const server = createServer(async (request, response) => {
    const { input } = (await json(request)) as { input: string[] };
    response.end(`{"data":[${input.map(() => `{"embedding":${vector}}`).join(",")}]}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => server.close() };
}

export async function measureTimes(): Promise<Times[]> {
  const embeddings = await serveInstantEmbeddings();
  const times: Times[] = [];
  for (const notes of SIZES) {
    await withNotes(notes, async (tenant) => {
      for (const baseUrl of [undefined, embeddings.url]) {
        const indexMs = await prepare(tenant, baseUrl);
        const [plain, afterWrite]: [number[], number[]] = [[], []];
        for (const [, question] of FACTS) plain.push(await timed(() => search(tenant, question)));
        for (const [fact, question] of FACTS.slice(0, 9)) {
          await writeNote(tenant, { path: "MEMORY.md", text: fact });
          afterWrite.push(await timed(() => search(tenant, question)));
        }
        times.push({
          search: nameOf(baseUrl),
          notes,
          indexMs,
          searchMs: median(plain),
          afterWriteMs: median(afterWrite),
        });
      }
    });
  }
  embeddings.close();
  return times;
}

export function memoryReport(recalls: Recall[], times: Times[]): string {
  const ms = (value: number): string => Math.round(value).toLocaleString("en");
  return [
    `| Search | ${FACTS.length} questions | Found first | Among the six results |`,
    "| --- | --- | --- | --- |",
    ...recalls.map(({ search, questions, first, any }) => `| ${search} | ${questions} | ${first} | ${any} |`),
    "",
    "| Search | Notes | First index, ms | A search, ms | After a write, ms |",
    "| --- | --- | --- | --- | --- |",
    ...times.map(
      (it) => `| ${it.search} | ${[it.notes, it.indexMs, it.searchMs, it.afterWriteMs].map(ms).join(" | ")} |`,
    ),
  ].join("\n");
}
