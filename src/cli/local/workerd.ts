import { Miniflare } from "miniflare";
import { bundleWorker, MAIN_MODULE } from "./bundle.ts";

/** As in wrangler.toml. */
export const COMPATIBILITY = {
  compatibilityDate: "2026-12-01",
  compatibilityFlags: ["nodejs_compat", "global_fetch_strictly_public"],
};

interface WorkerOptions {
  entry: string;
  /** What the entry imports as `covey:worker`. */
  worker?: string;
  /** The class behind each Durable Object binding. */
  objects: Record<string, string>;
  variables: Record<string, string>;
  storageFolder: string;
  /** 0 picks a free port. */
  port: number;
  onLog: (line: string) => void;
}

export interface RunningWorker {
  url: string;
  close(): Promise<void>;
}

const NAME = "covey";

/** Runs one Worker in workerd, on loopback. */
export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  const modules = await bundleWorker(options.entry, options.worker, Object.values(options.objects));
  const miniflare = new Miniflare({
    host: "127.0.0.1",
    port: 0,
    cf: false,
    logRequests: false,
    enableDevRegistry: false,
    resourcePersistencePath: options.storageFolder,
    handleStructuredLogs: ({ message }: { message: string }) => options.onLog(message),
    workers: [
      {
        config: {
          name: NAME,
          ...COMPATIBILITY,
          manifest: { mainModule: MAIN_MODULE, modules },
          env: {
            ...mapValues(options.variables, (value) => ({ type: "text" as const, value })),
            ...mapValues(options.objects, (exportName) => ({
              type: "durable-object" as const,
              worker: NAME,
              exportName,
            })),
          },
          exports: Object.fromEntries(
            Object.values(options.objects).map((name) => [
              name,
              { type: "durable-object", storage: "sqlite" } as const,
            ]),
          ),
        },
        // A socket of its own spares each request the hop through Miniflare's router.
        dev: { unsafeDirectSockets: [{ host: "127.0.0.1", port: options.port }] },
      },
    ],
  });
  try {
    const url = await miniflare.unsafeGetDirectURL(NAME);
    return { url: url.origin, close: () => miniflare.dispose() };
  } catch (error) {
    // Disposing of a runtime that never started throws the same error again.
    await miniflare.dispose().catch(() => {});
    throw error;
  }
}

function mapValues<From, To>(record: Record<string, From>, change: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}
