import { deserializeMessage, type JSONRPCMessage, type Transport } from "@modelcontextprotocol/client";
import { dialProgram } from "../../objects/session/programs.ts";
import type { Session } from "../../objects/session/session.ts";

/** A stdio server that a runner starts for this connection, and ends with it. */
export class RunnerTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** What the runner said as it closed the connection. */
  lastWords = "";
  readonly #dial: () => Promise<Response>;
  #socket: WebSocket | undefined;
  #isClosed = false;

  constructor(session: Session, runner: string, name: string) {
    this.#dial = () => dialProgram(session, { runner, kind: "mcpServers", name });
  }

  async start(): Promise<void> {
    const response = await this.#dial();
    const socket = response.webSocket;
    if (!socket) throw new Error(await response.text());
    this.#socket = socket;
    socket.addEventListener("message", ({ data }) => {
      try {
        this.onmessage?.(deserializeMessage(String(data)));
      } catch (error) {
        this.onerror?.(error as Error);
      }
    });
    socket.addEventListener("close", ({ reason }) => {
      this.lastWords = reason;
      void this.close();
    });
    socket.addEventListener("error", () => void this.close());
    socket.accept();
    if (this.#isClosed) socket.close(1000);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#socket?.send(JSON.stringify(message));
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#socket?.close(1000);
    this.onclose?.();
  }
}
