import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { TaskDetail } from "../../src/api/tasks.ts";
import { Client } from "../../src/cli/client.ts";
import { startRuntime } from "../../src/cli/runtime.ts";
import { type Model, modelConfig } from "../../test/support/model.ts";

/** The lane's width, and the most children that an ordinary parent can have. */
export const WIDTH = 20;
const POLL_MS = 100;

export interface Service {
  tenant: Client;
  operator: Client;
  /** What the latest resume of a script logged. */
  resumed?: { results: number; ms: number; bytes: number };
  /** Sends workerd SIGKILL, and starts it again on the same state. */
  kill9(): Promise<void>;
  /** Waits until the task `holds`, and fails if it ends before that. */
  when(runId: string, holds: (task: TaskDetail) => boolean, pollMs?: number): Promise<TaskDetail>;
}

/** Does `work` on a new service. With `isMetered`, it counts its rows as the benchmark of costs does. */
export async function withService<T>(
  model: Model,
  isMetered: boolean,
  work: (service: Service) => Promise<T>,
): Promise<T> {
  const stateFolder = mkdtempSync(join(tmpdir(), "covey-bench-"));
  const entry = isMetered ? join(import.meta.dirname, "../cost/worker.js") : undefined;
  const onLog = (line: string): void => {
    if (line.includes('"workflow.resumed"')) service.resumed = JSON.parse(line);
    else if (line.includes('"level":"error"')) console.error(line);
  };
  const start = (port: number) => startRuntime({ stateFolder, port, entry, variables: { COVEY_LOG: "info" }, onLog });
  let runtime = await start(0);
  const service: Service = {
    tenant: new Client(runtime.url, runtime.adminKey, "measured"),
    operator: new Client(runtime.url, runtime.adminKey),
    async kill9() {
      await runtime.close();
      runtime = await start(Number(new URL(runtime.url).port));
    },
    async when(runId, holds, pollMs = POLL_MS) {
      for (; ; await sleep(pollMs)) {
        const task = await service.tenant.get<TaskDetail>(`/v1/tasks/${runId}`);
        if (holds(task)) return task;
        if (task.state === "ended") throw new Error(`The workflow ended as ${task.outcome}: ${task.lastError}`);
      }
    },
  };
  const subagents = { maxChildrenPerAgent: WIDTH, maxConcurrent: WIDTH, archiveAfterMinutes: 0 };
  const config = modelConfig(model, { agents: { defaults: { subagents } } });
  const quotas = { maxConcurrent: WIDTH, requestsPerMinute: 1_000_000, storedBytes: 100_000_000_000 };
  try {
    await service.operator.post("/admin/tenants", { id: "measured", config, quotas });
    return await work(service);
  } finally {
    await runtime.close();
    rmSync(stateFolder, { recursive: true, force: true, maxRetries: 5 });
  }
}
