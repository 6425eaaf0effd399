import { agentIdOf } from "../agent-id.ts";
import type { Client } from "../client.ts";
import { type Context, defineCommand, UsageError, wholeNumber } from "../command.ts";
import { AGENT_OPTION } from "../conversation.ts";
import { JOBS, type Job } from "../eval/jobs.ts";
import { Miss, Trial } from "../eval/trial.ts";
import { oneLine, table } from "../format.ts";
import { INTERRUPTED, interruption } from "../interrupt.ts";
import { LOCAL_OPTIONS } from "../local/options.ts";
import { withService } from "../local/temporary.ts";

const options = {
  timeout: { type: "string", default: "300", description: "Seconds for each job" },
  agent: AGENT_OPTION,
  ...LOCAL_OPTIONS,
} as const;

interface Result {
  name: string;
  set: string;
  passed: boolean;
  reason: string | undefined;
  calls: number;
  inputTokens: number;
  outputTokens: number;
  sessionKey: string;
}

export default defineCommand({
  summary: "Try a model on short jobs whose answers a program checks",
  usage: "covey eval [<job>|<kind>|tuning|held-out]... [--config covey.json5] [--model <provider/model>]",
  options,
  run(context) {
    const jobs = chooseJobs(context.args);
    const timeoutMs = wholeNumber(context.flags.timeout, "--timeout", 1, 86_400) * 1000;
    return withService(context, (client) => evaluate(client, jobs, timeoutMs, context));
  },
});

function setOf({ heldOut }: Job): string {
  return heldOut ? "held-out" : "tuning";
}

function chooseJobs(words: string[]): Job[] {
  const isNamed = (job: Job, word: string): boolean => [job.name, job.name.split("-")[0], setOf(job)].includes(word);
  const unknown = words.find((word) => !JOBS.some((job) => isNamed(job, word)));
  if (unknown !== undefined) {
    throw new UsageError(`There is no job "${unknown}". The jobs are ${JOBS.map(({ name }) => name).join(", ")}.`);
  }
  return JOBS.filter((job) => words.length === 0 || words.some((word) => isNamed(job, word)));
}

async function evaluate(
  client: Client,
  jobs: Job[],
  timeoutMs: number,
  { flags, print }: Context<typeof options>,
): Promise<number> {
  const agentId = await agentIdOf(client, flags.agent);
  const interrupted = interruption();
  const results: Result[] = [];
  try {
    // One at a time, since a local model has no room for more, and each job then finds the prompt in its cache.
    for (const job of jobs) {
      const trial = new Trial(client, agentId, AbortSignal.any([interrupted, AbortSignal.timeout(timeoutMs)]));
      const result = await runJob(job, trial);
      if (interrupted.aborted) return INTERRUPTED;
      console.error(oneLine(result.passed ? `pass ${job.name}` : `FAIL ${job.name}: ${result.reason}`, 300));
      results.push(result);
    }
  } catch (error) {
    // Its own runtime has had the terminal's signal too.
    if (interrupted.aborted) return INTERRUPTED;
    throw error;
  }
  const totals = [...Map.groupBy(results, ({ set }) => set)].map(([set, rows]) => totalOf(set, rows));
  const rows = totals.map((it) => [it.set, `${it.passed} of ${it.jobs}`, it.calls, it.inputTokens, it.outputTokens]);
  print({ totals, jobs: results }, table([["JOBS", "PASSED", "MODEL CALLS", "TOKENS IN", "TOKENS OUT"], ...rows]));
  return results.every(({ passed }) => passed) ? 0 : 1;
}

async function runJob(job: Job, trial: Trial): Promise<Result> {
  let reason: string | undefined;
  try {
    await job.attempt(trial);
  } catch (error) {
    if (!(error instanceof Miss)) throw error;
    reason = error.message;
  } finally {
    await trial.close();
  }
  const { calls, usage } = await trial.spent();
  const spent = { calls, inputTokens: usage.input, outputTokens: usage.output };
  return { name: job.name, set: setOf(job), passed: !reason, reason, ...spent, sessionKey: trial.sessionKey };
}

function totalOf(set: string, results: Result[]) {
  const sum = (key: "passed" | "calls" | "inputTokens" | "outputTokens"): number =>
    results.reduce((total, result) => total + Number(result[key]), 0);
  const spent = { calls: sum("calls"), inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens") };
  return { set, jobs: results.length, passed: sum("passed"), ...spent };
}
