import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Pool } from "./pool.ts";

export interface Compute {
  /** For the Worker's `COVEY_COMPUTE_URL`. */
  url: string;
  close(): Promise<void>;
}

/** Takes the Worker's jobs on loopback. Until the first one comes, it is only a socket that listens. */
export async function startCompute(): Promise<Compute> {
  const path = `/${randomUUID()}`;
  let pool: Promise<Pool> | undefined;
  const server = createServer((_, response) => response.writeHead(404).end());
  server.on("upgrade", async (request, socket, head) => {
    const [asked, query] = request.url?.split("?") ?? [];
    socket.on("error", () => socket.destroy());
    if (asked !== path) return void socket.destroy();
    pool ??= import("./pool.ts").then(({ Pool }) => new Pool());
    (await pool).accept(new URLSearchParams(query).get("tenant") ?? "", request, socket, head);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`,
    async close() {
      server.close();
      (await pool)?.close();
    },
  };
}

/** Starts a Worker whose jobs get processes of their own. `start` adds the variable that it is given. */
export async function withCompute<Worker extends { close(graceMs?: number): Promise<void> }>(
  start: (variable: { COVEY_COMPUTE_URL: string }) => Promise<Worker>,
): Promise<Worker> {
  const compute = await startCompute();
  try {
    const worker = await start({ COVEY_COMPUTE_URL: compute.url });
    return { ...worker, close: (graceMs?: number) => worker.close(graceMs).finally(compute.close) };
  } catch (error) {
    await compute.close();
    throw error;
  }
}
