import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { type Call, digest } from "./model-calls.ts";
import { sendReply } from "./model-wire.ts";
import { fail, type Reply, say } from "./replies.ts";

/** Why the request is refused, if it is. */
type Check = (request: IncomingMessage, text: string) => string | undefined;

export type Script = (call: Call, model: Model) => Reply | Promise<Reply>;

export interface Model {
  url: string;
  /** Decides each reply. A test may replace it. */
  script: Script;
  calls: Call[];
  /** The most calls that were ever open at once. */
  mostOpen: number;
  of(who: string): Call[];
  /** The calls whose connections are open now. */
  open(): Call[];
  close(): Promise<void>;
}

/** A model behind OpenAI's chat completions protocol that does what its script says. */
export async function serveModel(script: Script = () => say("OK"), port = 0, check?: Check): Promise<Model> {
  const server = createServer((request, response) => {
    serve(model, request, response, check).catch((error) => {
      if (response.destroyed) return;
      console.error("The model's script failed:", error);
      response.destroy();
    });
  });
  // Node's default of 5 s would close idle connections just as a caller reuses them.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, "127.0.0.1"), "listening");
  const model: Model = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    script,
    calls: [],
    mostOpen: 0,
    of: (who) => model.calls.filter((call) => call.who === who),
    open: () => model.calls.filter((call) => call.endMs === undefined),
    async close() {
      server.close().closeAllConnections();
    },
  };
  return model;
}

async function serve(model: Model, request: IncomingMessage, response: ServerResponse, check?: Check): Promise<void> {
  if (request.url !== "/v1/chat/completions") return void response.writeHead(404).end();
  const raw = await buffer(request);
  const call = digest(raw, request.headers);
  model.calls.push(call);
  model.mostOpen = Math.max(model.mostOpen, model.open().length);
  response.once("close", () => {
    call.endMs = performance.now();
    call.aborted = !response.writableEnded;
  });
  const fault = check?.(request, raw.toString());
  await sendReply(response, call.body, fault ? fail(400, fault) : await model.script(call, model));
}

/** A config whose agents run on `model`, as `mock/m`. Objects in `overrides` are merged in; arrays replace. */
export function modelConfig(model: { url: string }, overrides: object = {}): object {
  const models = ["m", "other"].map((id) => ({ id, contextWindow: 200_000, maxTokens: 4096 }));
  const mock = { api: "openai-completions", baseUrl: model.url, apiKey: "mock-model-key", models };
  return merge({ models: { providers: { mock } }, agents: { defaults: { model: { primary: "mock/m" } } } }, overrides);
}

function merge(base: object, changes: object): object {
  const merged: Record<string, unknown> = { ...base };
  for (const [key, change] of Object.entries(changes)) {
    const old = merged[key];
    merged[key] = isRecord(old) && isRecord(change) ? merge(old, change) : change;
  }
  return merged;
}

function isRecord(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
