import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import { withTimeout } from "../../actor/time.ts";
import { fillSecrets } from "../../config/secrets.ts";
import { readUpTo } from "../../net/body.ts";
import { guardedFetch } from "../../net/fetch.ts";
import { excerpt } from "../../objects/session/outputs.ts";
import { dialProgram } from "../../objects/session/programs.ts";
import type { Session } from "../../objects/session/session.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import type { AcpConfig } from "./config.ts";
import { acpLimits } from "./limits.ts";
import { EXITED, QUERY } from "./wire.ts";

/** The backend is out of reach, or the connection was lost. Unlike any other error, a later attempt may do better. */
export class Unreachable extends Error {}

/** The bridge runs as many harnesses as it may. */
export class Full extends Unreachable {}

const CAUSE_CHARS = 1000;

/** ACP's messages over one WebSocket, one to a frame. */
export class Socket {
  readonly stream: Stream;
  /** Why it closed. The stream itself ends without an error, which would drop the messages still in it. */
  cause: Error | undefined;
  readonly #webSocket: WebSocket;
  #incoming!: ReadableStreamDefaultController<AnyMessage>;

  constructor(webSocket: WebSocket) {
    this.#webSocket = webSocket;
    this.stream = {
      readable: new ReadableStream({
        start: (controller) => {
          this.#incoming = controller;
        },
        cancel: () => {
          this.cause ??= new Unreachable("The connection to the harness was lost.");
          webSocket.close(1000);
        },
      }),
      writable: new WritableStream({ write: (message) => webSocket.send(JSON.stringify(message)) }),
    };
    const lost = (why: string): void => this.close(new Unreachable(`The connection to the harness was lost (${why}).`));
    webSocket.addEventListener("message", ({ data }) => this.#receive(data));
    webSocket.addEventListener("close", ({ code, reason }) => lost(reason || `code ${code}`));
    webSocket.addEventListener("error", () => lost("network error"));
    webSocket.accept();
  }

  close(cause: Error): void {
    if (this.cause) return;
    this.cause = cause;
    this.#incoming.close();
    this.#webSocket.close(1000);
  }

  #receive(data: unknown): void {
    if (this.cause || typeof data !== "string") return;
    if (data.length > acpLimits.harnessMessageBytes) {
      return this.close(new Error(`The harness sent a message of more than ${acpLimits.harnessMessageBytes} bytes.`));
    }
    try {
      const message = JSON.parse(data);
      if (message.method === EXITED) this.close(new Error(excerpt(message.params.cause, CAUSE_CHARS)));
      else this.#incoming.enqueue(message);
    } catch {
      this.close(new Error("The backend sent a message that is not ACP."));
    }
  }
}

/** Gives the request that opens a connection. The SDK's own WebSocket client cannot send headers from a Worker. */
function dialerOf(session: Session, name: string, harness: string): (signal: AbortSignal) => Promise<Response> {
  const { tenant, config } = session;
  const { runner, token, ...backend } = config.acp.backends[name] as AcpConfig["backends"][string];
  const parameters: Record<string, string> = { [QUERY.harness]: harness, [QUERY.owner]: session.state.sessionId };
  const { maxConcurrentSessions } = config.acp;
  if (maxConcurrentSessions) parameters[QUERY.maxSessions] = String(maxConcurrentSessions);
  if (runner && !backend.url)
    return () => dialProgram(session, { runner, kind: "harnesses", name: harness, parameters });

  const url = URL.parse(fillSecrets(backend.url ?? "", tenant).replace(/^ws/, "http"));
  if (!url) throw new Error(`acp.backends.${name}.url is not a valid URL.`);
  for (const [key, value] of Object.entries(parameters)) url.searchParams.set(key, value);
  const headers = new Headers({ upgrade: "websocket" });
  for (const [key, value] of Object.entries(backend.headers ?? {})) headers.set(key, fillSecrets(value, tenant));
  if (token) headers.set("authorization", `Bearer ${fillSecrets(token, tenant).trim()}`);
  return (signal) => guardedFetch({ allowPrivate: tenant.allowPrivateUrls })(url, { headers, signal });
}

export async function openSocket(session: Session, name: string, harness: string): Promise<Socket> {
  const dial = dialerOf(session, name, harness);
  const answer = await withTimeout(session.host, acpLimits.harnessAnswerMs, async (signal) => {
    const response = await dial(signal);
    if (response.webSocket) return new Socket(response.webSocket);
    const text = new TextDecoder().decode((await readUpTo(response, CAUSE_CHARS)).bytes);
    return { status: response.status, text: excerpt(text, CAUSE_CHARS / 4) };
  }).catch((error: unknown) => {
    const message = `The ACP backend "${name}" cannot be reached: ${messageOf(error)}`;
    throw error instanceof Refusal ? new Error(message) : new Unreachable(message);
  });
  if (answer instanceof Socket) return answer;
  const message = `The ACP backend "${name}" refused the connection with HTTP ${answer.status}. ${answer.text}`.trim();
  throw new (answer.status === 429 ? Full : answer.status >= 500 ? Unreachable : Error)(message);
}
