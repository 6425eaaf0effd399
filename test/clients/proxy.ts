import { once } from "node:events";
import { createServer, request as forward } from "node:http";

export async function listen(server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/**
 * Stands between a client and Covey. Each request takes the next of `faults`: `"lose"` passes it on and loses the
 * answer, `"cut"` breaks off the answer's body, and `[status, headers]` answers in Covey's place.
 */
export async function startProxy(target: string) {
  const server = createServer(async (request, response) => {
    proxy.requests.push(request);
    const fault = proxy.faults.shift();
    if (Array.isArray(fault)) return void request.resume().on("end", () => response.writeHead(...fault).end("<html>"));
    await proxy.held;
    const upstream = forward(target + request.url, { method: request.method, headers: request.headers }, (answer) => {
      if (fault === "lose") return void response.destroy();
      response.writeHead(answer.statusCode, answer.headers);
      if (fault === "cut") response.write("{", () => response.destroy());
      else answer.on("error", () => response.destroy()).pipe(response);
    });
    request.pipe(upstream.on("error", () => response.destroy()));
    response.on("close", () => response.writableFinished || upstream.destroy());
  });
  const proxy = {
    url: await listen(server),
    faults: [],
    requests: [],
    /** Requests wait for this promise. */
    held: undefined,
    cutAll: () => server.closeAllConnections(),
    close: () => server.close().closeAllConnections(),
  };
  return proxy;
}
