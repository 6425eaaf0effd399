import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { until } from "../../support/until.ts";

/** What a person writes. `to` is the server's `group` unless `direct` is set. */
export interface Written {
  text: string;
  from?: string;
  to?: string;
  direct?: boolean;
  threadId?: string;
  mention?: boolean;
  bot?: boolean;
  file?: { name: string; mediaType: string; content: Buffer };
}

export interface Signing {
  wrongKey?: boolean;
  ageSeconds?: number;
}

/** A message of the bot, as people see it. */
export interface Posted {
  id: string;
  to: string;
  threadId?: string;
  text: string;
  buttons: { label: string; command: string }[];
  pingsCrowd: boolean;
}

type Fault = "rateLimit" | "outage" | "forbidden";
export const RETRY_AFTER_SECONDS = 1;
export const PERSON = "1001";

export const json = (body, status = 200, headers = {}) => ({
  status,
  headers: { "content-type": "application/json", ...headers },
  body: JSON.stringify(body),
});

/** A multipart form as an object, with `{name, type, content}` for each file. */
async function fieldsOf(bytes: Buffer, headers) {
  const form = await new Response(bytes, { headers: { "content-type": headers["content-type"] } }).formData();
  const read = async (it) => ({ name: it.name, type: it.type, content: Buffer.from(await it.arrayBuffer()) });
  const entries = [...form].map(async ([field, it]) => [field, typeof it === "string" ? it : await read(it)]);
  return Object.fromEntries(await Promise.all(entries));
}

/** The state that every chat server keeps, and an HTTP server that passes its requests to `handle`. */
export async function startChatServer(handle) {
  let lastId = 5000;
  const files = new Map<string, Buffer>();
  const state = {
    messages: [] as Posted[],
    /** The files that the bot has sent. */
    uploads: [] as { to: string; threadId?: string; name: string; content: Buffer }[],
    threads: [] as { id: string; to: string; name: string }[],
    typing: [] as { to: string; threadId?: string }[],
    /** What the next attempts to send meet, in order. `undefined` lets one through. */
    faults: [] as (Fault | undefined)[],
    /** On the webhook: the edits that were taken, and a fault that all edits meet until it is removed. */
    edits: [] as { text: string; atMs: number }[],
    editFaults: [] as Fault[],
    /** When each attempt to send came. */
    attemptsAtMs: [] as number[],
    nextId: () => String(++lastId),
    takeFault() {
      state.attemptsAtMs.push(Date.now());
      return state.faults.shift();
    },
    addFile(content: Buffer) {
      const id = state.nextId();
      files.set(id, content);
      return id;
    },
    file: (id: string) => (files.has(id) ? { status: 200, body: files.get(id) } : { status: 404 }),
    /** Waits for a message that holds `part`. */
    shown: (part: string) => until(() => state.messages.find((message) => message.text.includes(part))),
  };
  const http = createServer(async (request, response) => {
    const url = new URL(request.url, "http://server");
    const { method, headers } = request;
    const bytes = await buffer(request);
    const form = headers["content-type"]?.startsWith("multipart/") ? await fieldsOf(bytes, headers) : undefined;
    const reply = await handle({ method, url, headers, body: bytes.toString(), bytes, form });
    response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  return {
    ...state,
    http,
    url: `http://127.0.0.1:${http.address().port}`,
    async close() {
      http.close().closeAllConnections();
    },
  };
}

export const nowSeconds = ({ ageSeconds = 0 }: Signing) => Math.floor(Date.now() / 1000) - ageSeconds;
