import { afterAll, expect } from "vitest";
import { ask, tenantWith } from "./calls.ts";
import { startProvider } from "./provider.ts";
import { configFor, streaming } from "./wires.ts";

export const server = await startProvider();
afterAll(() => server.close());

/** Makes one call over a wire, and gives the last of the `requests` that it must take. */
export async function exchange(wire, request = {}, { respond = streaming(wire), provider, model, requests = 1 } = {}) {
  server.wire = wire;
  server.respond = respond;
  server.requests = [];
  const reply = await ask(tenantWith(configFor(wire, server.url, provider, model)), wire.ref, request);
  expect(server.requests, reply.message).toHaveLength(requests);
  const sent = server.requests.at(-1);
  return { reply, sent, body: JSON.parse(sent.text) };
}
