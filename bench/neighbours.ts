import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "../src/cli/client.ts";
import { startRuntime } from "../src/cli/runtime.ts";
import type { Model } from "../test/support/model.ts";
import { say } from "../test/support/replies.ts";
import { benchConfig } from "./config.ts";

/** Spreads the answers over several rounds of the slowest input. */
const GAP_MS = 25;
const WARM_UP = 20;

export interface Delay {
  input: string;
  /** How often the neighbour's call ended meanwhile, the first time included. */
  rounds: number;
  medianMs: number;
  slowestMs: number;
}

const lines = Array.from({ length: 1000 }, (_, n) => `line ${n}: ${"x".repeat(10_000)}\n`);
const edits = lines.map((_, n) => ({ oldText: `line ${n}:`, newText: `line ${n}:` }));
const script = (command: string): [string, object] => ["exec", { command, timeoutSeconds: 2 }];

function inputs(pageUrl: string): Record<string, [string, object] | undefined> {
  return {
    Nothing: undefined,
    "A diff of 20,000 changed lines": script("seq 20000 > a; sed 's/$/,x/' a > b; diff a b | wc -l"),
    "A diff of 20,000 moved lines": script("seq 20000 > a; tac a > b; diff a b | wc -l"),
    "jq over nested ranges": script("jq -n '[range(1e5) | [range(1e5)]] | length'"),
    "A 2 MB page of nested lists": ["web_fetch", { url: pageUrl }],
    "1,000 edits of a 10 MB file": ["edit", { path: "large", edits }],
  };
}

/** Times one tenant's answers, while another gives one input after another to the work tools, each in a loop. */
export async function measureNeighbours(model: Model, answers: number): Promise<Delay[]> {
  model.script = () => say("OK");
  const page = "<ul><li>word".repeat(166_000);
  const site = createServer((_, response) => response.writeHead(200, { "content-type": "text/html" }).end(page));
  await once(site.listen(0, "127.0.0.1"), "listening");
  const stateFolder = mkdtempSync(join(tmpdir(), "covey-bench-"));
  const runtime = await startRuntime({ stateFolder, port: 0, variables: { COVEY_LOG: "error" }, onLog: console.error });
  const tenant = async (id: string, config: object): Promise<Client> => {
    const operator = new Client(runtime.url, runtime.adminKey);
    const { key } = await operator.post<{ key: string }>("/admin/tenants", { id });
    await operator.put(`/admin/tenants/${id}`, { config: JSON.stringify(config) });
    return new Client(runtime.url, key);
  };
  try {
    const timed = await tenant("timed", benchConfig(model.url));
    const answer = (): Promise<unknown> =>
      timed.post("/v1/chat/completions", { model: "covey", messages: [{ role: "user", content: "hi" }] });
    const neighbour = await tenant("neighbour", {
      gateway: { tools: { allow: ["exec", "edit"] } },
      tools: { web: { fetch: { ssrfPolicy: { allowedHostnames: ["127.0.0.1"] } } } },
    });
    await neighbour.fetch("/v1/agents/main/files/large", { method: "PUT", body: lines.join("") });
    for (let n = 0; n < WARM_UP; n++) await answer();
    const delays: Delay[] = [];
    for (const [input, call] of Object.entries(inputs(`http://127.0.0.1:${(site.address() as AddressInfo).port}/`))) {
      const times: number[] = [];
      let rounds = 0;
      const disturb = async (): Promise<void> => {
        for (; call && times.length < answers; rounds++)
          await neighbour.post("/tools/invoke", { tool: call[0], args: call[1] });
      };
      const ask = async (): Promise<void> => {
        while (times.length < answers) {
          const startMs = performance.now();
          await answer();
          times.push(performance.now() - startMs);
          await sleep(GAP_MS);
        }
      };
      await Promise.all([disturb(), ask()]);
      times.sort((a, b) => a - b);
      delays.push({ input, rounds, medianMs: times[answers >> 1] ?? 0, slowestMs: times.at(-1) ?? 0 });
    }
    return delays;
  } finally {
    site.close();
    await runtime.close();
    rmSync(stateFolder, { recursive: true, force: true });
  }
}

export function neighboursReport(delays: Delay[]): string {
  const alone = delays[0]?.slowestMs ?? 0;
  const rows = delays.map(({ input, rounds, medianMs, slowestMs }) => {
    const times = [medianMs, slowestMs, slowestMs - alone].map((ms) => `${Math.round(ms)} ms`);
    return `| ${[input, rounds, ...times].join(" | ")} |`;
  });
  return [
    "| The neighbour runs | Rounds | Median | Slowest | Added |",
    "| --- | ---: | ---: | ---: | ---: |",
    ...rows,
  ].join("\n");
}
