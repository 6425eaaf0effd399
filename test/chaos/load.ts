import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { checkUp } from "../../src/cli/checkup.ts";
import { messageOf } from "../../src/refusal.ts";
import { tablesHolding } from "../erasure/stores.ts";
import { lacksSandbox, startRunner } from "../runners/runner.ts";
import { modelConfig, spawnCovey } from "../support/index.ts";
import { refused } from "../support/providers/refused.ts";
import { filesHolding } from "../tenant/stores.ts";
import { effectOf } from "./account.ts";
import { type App, httpToolsAt, startApp } from "./app.ts";
import { answerTo, CLIENTS, type Tenant } from "./clients.ts";
import { Ledger } from "./ledger.ts";
import { diceFor, ERASABLE, MAX_DEPTH, PRIVATE, planFor, TENANTS } from "./plan.ts";
import { modelKeyOf, startProvider } from "./provider.ts";

export const LANE_LIMIT = 4;
/** A unit is settled when so many later ones have ended, by when no repeat of its deliveries can be on the way. */
const UNSETTLED_UNITS = 500;
const SEARCHES = 3;

export type Covey = Awaited<ReturnType<typeof spawnCovey>>;
export type Load = Awaited<ReturnType<typeof startLoad>>;

interface Options {
  seed: number;
  /** A child is archived after so long, and erased after as long again. Unset, the defaults hold. */
  keepMinutes?: number;
  /** How long no model call may come before what is unanswered counts as lost. It is longer than a lease. */
  patienceMs?: number;
  signal?: AbortSignal;
}

function configFor(tenant: string, model: { url: string }, app: App, keepMinutes?: number): object {
  // A task's root is itself a sub-agent.
  const subagents = { maxConcurrent: LANE_LIMIT, maxSpawnDepth: MAX_DEPTH + 1, archiveAfterMinutes: keepMinutes };
  return modelConfig(model, {
    models: { providers: { mock: { apiKey: modelKeyOf(tenant) } } },
    agents: { defaults: { subagents } },
    session: { dmScope: "per-peer", archiveRetentionDays: keepMinutes && keepMinutes / 1440 },
    channels: { webhook: { secret: "${CALLBACK_SECRET}", url: app.url, dmPolicy: "open", allowFrom: ["*"] } },
    tools: { http: httpToolsAt(app.url), exec: { runner: "box" } },
    runners: { box: { allowedHosts: [new URL(app.url).host], waitSeconds: 3600 } },
  });
}

/** Starts `covey dev` with two tenants, a runner for each, and the outside servers. All of them are on loopback. */
export async function startLoad({ seed, keepMinutes, patienceMs = 200_000, signal }: Options) {
  const dice = diceFor(seed);
  const plan = planFor(dice);
  const ledger = new Ledger(plan, LANE_LIMIT);
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  const tenants: Record<string, Tenant> = {};
  const runners: Awaited<ReturnType<typeof startRunner>>[] = [];
  const working = new Set<string>();
  const unsettled: string[] = [];
  let [begun, ended] = [0, 0];

  const app = await startApp(ledger, plan, dice, postResult);
  const model = await startProvider(ledger, plan, dice, app.url);
  const settingsOf = (id: string) => ({
    config: configFor(id, model, app, keepMinutes),
    env: { CALLBACK_SECRET: app.secrets[id] },
  });
  const [first, second] = TENANTS.map(settingsOf);
  let covey: Covey | undefined;
  try {
    covey = await spawnCovey(first);
    tenants[TENANTS[0]] = covey;
    tenants[TENANTS[1]] = await covey.tenant(second.config, { id: TENANTS[1], secrets: second.env });
    const sandbox = !lacksSandbox();
    for (const tenant of Object.values(tenants)) runners.push(await startRunner(tenant, { sandbox }));
  } catch (error) {
    await close();
    throw error;
  }

  async function postResult(who: string, callId: string): Promise<boolean> {
    const send = () =>
      tenants[plan.tenantOf(who)].fetch(`/v1/tool-calls/${callId}`, { json: { result: effectOf(who) } });
    return answerTo(send, over.signal).then(
      ({ ok }) => ok,
      () => false,
    );
  }

  /** Does the next unit of work, to its end. */
  async function work(): Promise<void> {
    const root = `t${begun++}`;
    const unit = { root, account: ledger.begin(root), tenant: tenants[plan.tenantOf(root)], app, plan, dice };
    working.add(root);
    await CLIENTS[plan.kindOf(root)]({ ...unit, signal: over.signal }).catch((error) => {
      if (!over.signal.aborted) ledger.objected(`refused: ${root}: ${messageOf(error)}`);
    });
    working.delete(root);
    ended++;
    if (unsettled.push(root) > UNSETTLED_UNITS && !over.signal.aborted) ledger.settle(unsettled.shift());
  }

  /** Waits until `isDone`, or until the model has had no call for too long. */
  async function whileWorking(isDone: () => boolean): Promise<void> {
    let [calls, sinceMs] = [ledger.calls, Date.now()];
    for (; !isDone() && Date.now() - sinceMs < patienceMs; await sleep(10)) {
      signal?.throwIfAborted();
      if (ledger.calls > calls) [calls, sinceMs] = [ledger.calls, Date.now()];
    }
  }

  /** Enters the errors that were logged since the last reading, and drops the rest. */
  function readLogs(): void {
    for (const line of covey.takeOutput().match(/.*"level":"error".*/g) ?? []) ledger.objected(`logged: ${line}`);
    for (const fault of refused.splice(0)) ledger.objected(`malformed: ${fault}`);
    for (const { cli } of runners) {
      if (cli.child.exitCode !== null) ledger.objected(`lost: a runner has ended: ${cli.stderr.slice(-300)}`);
      else cli.stderr = "";
    }
  }

  async function awaitRest({ id, client }: Tenant): Promise<void> {
    for (const deadlineMs = Date.now() + patienceMs; ; await sleep(2000, undefined, { signal })) {
      // The last check begins after the deadline, however long a check takes.
      const isLast = Date.now() > deadlineMs;
      const report = await checkUp(client).catch((error) => ({ atRest: false, error: messageOf(error) }));
      if (report.atRest) return;
      if (isLast) return ledger.objected(`restless: ${id}: ${JSON.stringify(report).slice(0, 1000)}`);
    }
  }

  async function kill(): Promise<void> {
    await covey.kill9();
    ledger.killed();
    readLogs();
  }

  /** Erasure reaches a session once that has reported, and a runner once that has connected, so it may need more time. */
  async function searchDisks(): Promise<void> {
    for (let search = 1; ; search++) {
      await kill();
      const erased = [
        ...tablesHolding(covey.stateFolder, ERASABLE),
        ...runners.flatMap(({ folder }) => filesHolding(folder, ERASABLE)),
      ];
      if (erased.length === 0 || search === SEARCHES)
        return ledger.searched({ erased, kept: tablesHolding(covey.stateFolder, PRIVATE) });
      await covey.restart();
      await sleep(patienceMs / 10, undefined, { signal });
    }
  }

  /** Lets the work end, kills the service, and gives every broken promise. Begin no unit after this. */
  async function finish(): Promise<string[]> {
    await whileWorking(() => working.size === 0);
    if (working.size === 0) {
      for (const tenant of Object.values(tenants)) await awaitRest(tenant);
      await searchDisks();
    } else await kill();
    over.abort();
    return ledger.audit();
  }

  async function close(): Promise<void> {
    over.abort();
    await Promise.all(runners.map((runner) => runner.close()));
    await Promise.all([covey?.close(), model.close(), app.close()]);
  }

  const progress = () => ({ working: working.size, ended });
  return { covey, env: first.env, runners, ledger, dice, work, progress, whileWorking, readLogs, kill, finish, close };
}
