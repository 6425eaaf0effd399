import { type ChildProcess, fork } from "node:child_process";
import type { IncomingMessage } from "node:http";
import { extname, join } from "node:path";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { limits } from "../../../limits/index.ts";

const IDLE_MS = 60_000;

interface Turn {
  tenant: string;
  socket: WebSocket;
  /** What came before it had a process. */
  early: Buffer[];
  child?: ChildProcess;
}

/** Gives each job a process to itself, and kills that if the job's connection closes before it is done. */
export class Pool {
  readonly #sockets = new WebSocketServer({ noServer: true });
  readonly #turns = new Set<Turn>();
  readonly #idle = new Map<ChildProcess, NodeJS.Timeout>();

  accept(tenant: string, request: IncomingMessage, stream: Duplex, head: Buffer): void {
    this.#sockets.handleUpgrade(request, stream, head, (socket) => {
      const turn: Turn = { tenant, socket, early: [] };
      socket.on("message", (frame: Buffer) => (turn.child ? turn.child.send(frame) : turn.early.push(frame)));
      socket.on("error", () => socket.terminate());
      socket.on("close", () => {
        turn.child?.kill("SIGKILL");
        this.#turns.delete(turn);
        this.#startWaiting();
      });
      this.#turns.add(turn);
      this.#startWaiting();
    });
  }

  close(): void {
    const turns = [...this.#turns];
    this.#turns.clear();
    for (const { socket } of turns) socket.terminate();
    for (const child of [...this.#idle.keys(), ...turns.map((turn) => turn.child)]) child?.kill("SIGKILL");
  }

  #startWaiting(): void {
    const running = [...this.#turns].filter((turn) => turn.child);
    for (const turn of this.#turns) {
      const own = running.filter(({ tenant }) => tenant === turn.tenant);
      if (turn.child || running.length >= limits.jobsAtOnce || own.length >= limits.tenantJobsAtOnce) continue;
      running.push(turn);
      this.#start(turn);
    }
  }

  #start(turn: Turn): void {
    const child = [...this.#idle.keys()].at(-1) ?? this.#fork();
    this.#wake(child);
    const lose = (): void => turn.socket.close(1011);
    const relay = ({ frame, isLast }: { frame: Buffer; isLast: boolean }): void => {
      turn.socket.send(frame);
      if (!isLast) return;
      child.off("message", relay).off("close", lose);
      turn.child = undefined;
      this.#turns.delete(turn);
      this.#idle.set(child, setTimeout(() => this.#wake(child).kill("SIGKILL"), IDLE_MS).unref());
      this.#startWaiting();
    };
    turn.child = child.on("message", relay).on("close", lose);
    for (const frame of turn.early.splice(0)) child.send(frame);
  }

  #wake(child: ChildProcess): ChildProcess {
    clearTimeout(this.#idle.get(child));
    this.#idle.delete(child);
    return child;
  }

  #fork(): ChildProcess {
    const child = fork(join(import.meta.dirname, `process${extname(import.meta.filename)}`), {
      execArgv: ["--disallow-code-generation-from-strings"],
      // It has none of this process's secrets, and a Worker's time zone.
      env: { TZ: "UTC" },
      serialization: "advanced",
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    return child.on("error", () => child.kill("SIGKILL")).on("exit", () => this.#wake(child));
  }
}
