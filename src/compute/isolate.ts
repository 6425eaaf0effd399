import type { Job, Services } from "./job.ts";
import { doJobs } from "./worker.ts";

/** The Dynamic Worker that does one job of a deployment. */
export function jobWorker(jobs: Record<string, Job<unknown, unknown, Services>["load"]>): ExportedHandler {
  return {
    fetch() {
      const { 0: client, 1: socket } = new WebSocketPair();
      const closed = new AbortController();
      const receive = doJobs({
        async load(name) {
          const found = await jobs[name]?.();
          if (!found) throw new Error(`There is no job "${name}". Deploy covey-compute again.`);
          return found.default;
        },
        send: (frame) => closed.signal.aborted || socket.send(frame),
        signal: closed.signal,
      });
      socket.binaryType = "arraybuffer";
      socket.accept();
      socket.addEventListener("message", ({ data }) => void receive(new Uint8Array(data as ArrayBuffer)));
      socket.addEventListener("close", () => closed.abort());
      return new Response(null, { status: 101, webSocket: client });
    },
  };
}
