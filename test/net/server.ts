import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** A loopback server that records its requests, and answers each with whatever `respond` is by then, if it `admits` it. */
export async function startServer(admits = (_response, _request) => true) {
  const state = { url: "", requests: [], respond: (response, _request) => response.end(), close };
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const closed = new Promise((resolve) => response.on("close", resolve));
    const request = { method, url, headers, closed, text: await text(incoming) };
    state.requests.push(request);
    if (admits(response, request)) state.respond(response, request);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  state.url = `http://127.0.0.1:${server.address().port}`;
  function close() {
    server.closeAllConnections();
    return once(server.close(), "close");
  }
  return state;
}
