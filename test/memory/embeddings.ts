import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** Words of one row mean the same to the stand-in. */
const MEANINGS = [/dog|beagle/i, /car\b|skoda/i, /./];

/** A server of OpenAI's embeddings protocol. It answers in reverse order, which the protocol allows. */
export async function startEmbeddings() {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push({ path: request.url, key: request.headers.authorization, ...body });
    const data = body.input.map((text, index) => {
      const meaning = MEANINGS.findIndex((it) => it.test(text));
      return { object: "embedding", index, embedding: MEANINGS.map((_, at) => (at === meaning ? 0.9 : 0.001)) };
    });
    const usual = [200, JSON.stringify({ data: data.reverse(), usage: { total_tokens: 10 * data.length } })];
    const [status, text] = stand.answer?.(body) ?? usual;
    response.writeHead(status, { "content-type": "application/json" }).end(text);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const stand = { url, requests, answer: undefined, close: () => server.close() };
  return stand;
}
