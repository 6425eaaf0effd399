// A backup has the service pause workerd. The pause lasts as long as a connection, so no backup that dies leaves it so.
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { createInterface } from "node:readline";
import { type PauseAddress, randomKey } from "./state.ts";
import type { RunningWorker } from "./workerd.ts";
import { HAS_SIGNALS } from "./workerd-process.ts";

const LONGEST_PAUSE_MS = 60_000;

/** The service's side. A caller sends the token and is told "paused", then sends any line and is told "held". */
export async function offerPauses(worker: RunningWorker): Promise<PauseAddress | undefined> {
  if (!HAS_SIGNALS) return undefined;
  const token = randomKey();
  const server = createServer((socket) => {
    const closed = new Promise((resolve) => socket.on("close", resolve));
    socket.on("error", () => {}).setTimeout(LONGEST_PAUSE_MS, () => socket.destroy());
    socket.unref().once("data", (sent) => {
      if (sent.toString() !== token) return void socket.destroy();
      void worker.hold("SIGSTOP", async (closing) => {
        socket.ref().write("paused\n");
        socket.once("data", () => socket.end("held\n"));
        const over = new AbortController();
        if (!closing.aborted) await Promise.race([closed, once(closing, "abort", over).catch(() => {})]);
        over.abort();
        socket.destroy();
      });
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { port: (server.address() as AddressInfo).port, token };
}

/** Throws unless the service was paused for all of `work`. */
export async function whilePaused({ port, token }: PauseAddress, work: () => Promise<void>): Promise<void> {
  const socket = connect(port, "127.0.0.1");
  const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
  const ask = async (line: string, expected: string, failure: string): Promise<void> => {
    socket.write(line);
    if ((await lines.next().catch(() => undefined))?.value !== expected) throw new Error(failure);
  };
  try {
    await ask(token, "paused", "The service cannot be reached. Run the backup on its machine, or in its container.");
    await work();
    await ask(
      "done",
      "held",
      `The service stopped, or its pause ran out after ${LONGEST_PAUSE_MS / 1000} s. Try again.`,
    );
  } finally {
    socket.destroy();
  }
}
