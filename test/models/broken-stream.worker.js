// Reads a model's stream as a call does, and tells how many of the connections the collector has not freed.
import { Connection } from "../../src/models/connection.ts";

const connections = [];
let ballast;

async function readFrom(baseUrl) {
  const connection = new Connection(new AbortController().signal, 60_000);
  connections.push(new WeakRef(connection));
  const init = { method: "POST", body: JSON.stringify({ model: "m", stream: true, messages: [] }) };
  const fetcher = connection.fetcher({ baseUrl, allowPrivate: true });
  const response = await fetcher(`${baseUrl}/chat/completions`, { ...init, signal: connection.signal });
  try {
    for await (const _ of response.body);
    return "whole";
  } catch {
    return "broken";
  } finally {
    connection.release();
  }
}

export default {
  async fetch(request) {
    if (request.method === "POST") return new Response(await readFrom(await request.text()));
    // Only a full heap starts a full collection.
    ballast = Array.from({ length: 8 }, () => new Array(500_000).fill(ballast?.length));
    return Response.json(connections.filter((connection) => connection.deref()).length);
  },
};
