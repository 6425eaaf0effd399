import { spawn } from "node:child_process";
import { createServer, type Server } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { packageRoot } from "../../src/cli/paths.ts";
import { Covey, type Events, LATER, serveTools, ToolError, tool, verifyCallback } from "../../src/client/index.ts";
import { listen } from "./proxy.ts";

// A driver lets one scenario use any client. `clients/python/tests/driver.py` has the same commands as the first here.

const review = z.object({
  stars: z.int().refine((stars) => stars !== 3, "take a side"),
  day: z.iso.date().transform((day) => new Date(day)),
  author: z.object({ name: z.string() }),
});

const findOrder = tool(z.object({ number: z.string() }), ({ number }, { user }) => {
  if (number === "missing") throw new ToolError("There is no such order.");
  if (number === "crash") throw new Error("password=hunter2");
  return { number, owner: user };
});

export function typescriptDriver() {
  let client: Covey;
  let events: Events<unknown>;
  let iterator: AsyncIterator<unknown>;
  let server: Server;
  const warnings = [];
  const deferred = [];
  const commands = {
    connect(url, key, retries) {
      client = new Covey({ url, key, retries, onWarning: (it) => warnings.push(`${it.path}: ${it.message}`) });
    },
    async call(method, args, { forUser, asReview, firstPage, ...options }) {
      const acting = forUser === undefined ? client : client.forUser(forUser);
      if (asReview) {
        const { stars, day, author } = await acting.run({ ...args[0], schema: review }, options);
        return { stars, year: day.getUTCFullYear(), author: author.name };
      }
      const result = await acting[method](...args, options);
      if (result instanceof Response) return result.text();
      if (result?.page) return firstPage ? result.page() : result.all();
      if (!result?.close) return result ?? null;
      [events, iterator] = [result, result[Symbol.asyncIterator]()];
    },
    nextEvent: async () => (await iterator.next()).value,
    closeEvents() {
      events.close();
      return events.lastEventId;
    },
    serveTools(secret) {
      const refund = (_, { callId }) => deferred.push(callId) && LATER;
      const handle = serveTools(secret, { find_order: findOrder, refund });
      server = createServer(async (request, response) => {
        const init = { method: "POST", headers: request.headers, body: await buffer(request) };
        const answer = await handle(new Request("http://app/", init));
        response.writeHead(answer.status).end(await answer.text());
      });
      return listen(server);
    },
    takeDeferred: () => deferred.pop(),
    verifyCallback: (body, headers, secret) =>
      verifyCallback(new Request("http://app/", { method: "POST", body, headers }), secret),
  };
  return { warnings, send: async (command, ...args) => commands[command](...args), close: () => server?.close() };
}

export function pythonDriver(python: string, mode: "sync" | "async") {
  const folder = join(packageRoot, "clients/python");
  const env = { PATH: process.env.PATH, PYTHONPATH: join(folder, "src") };
  const child = spawn(python, ["-B", join(folder, "tests/driver.py"), mode], { env });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const warnings = [];
  let stderr = "";
  child.stderr.on("data", (text) => (stderr += text));
  async function send(...command) {
    child.stdin.write(`${JSON.stringify(command)}\n`);
    const line = await lines.next();
    if (line.done) throw new Error(`The driver has exited: ${stderr}`);
    const answer = JSON.parse(line.value);
    warnings.push(...answer.warnings);
    if (answer.error) throw Object.assign(new Error(), answer.error);
    return answer.value;
  }
  return { warnings, send, close: () => child.kill() };
}
