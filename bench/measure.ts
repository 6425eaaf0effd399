import type { Model } from "../test/support/model.ts";
import { type FirstToken, measureFirstToken } from "./first-token.ts";
import { type Round, runRound, type Shape } from "./round.ts";
import { startServer } from "./server.ts";
import type { System } from "./systems.ts";

const WARM_UP: Shape = { parents: 1, children: 2 };
const WARM_UP_ROUNDS = 3;
const THOUSAND: Shape = { parents: 50, children: 20 };
const THOUSAND_CHILD_MS = 2000;

/** Medians. `totalMs` leaves out the system's own timer. */
export interface Row extends Shape, Round {
  totalMs: number;
}

export interface Result {
  system: string;
  startUpMs: number;
  idleMB: number;
  afterMB: number;
  rows: Row[];
  /** These two are measured only for a system that is `extended`. */
  firstToken?: FirstToken;
  thousandMs?: number;
}

export async function measure(
  system: System,
  model: Model,
  shapes: Shape[],
  repeats: number,
  extended: boolean,
): Promise<Result> {
  // The first start fills the caches, the system's own and the disk's, and is not the one that is timed.
  await (await startServer(system, model.url)).stop();
  const server = await startServer(system, model.url);
  const idleMB = server.memoryMB();
  const run = async (shape: Shape, times: number): Promise<Round[]> => {
    const rounds: Round[] = [];
    while (rounds.length < times) rounds.push(await runRound(server.url, model, shape));
    return rounds;
  };

  await run(WARM_UP, WARM_UP_ROUNDS);
  const rows: Row[] = [];
  for (const shape of shapes) {
    console.error(`${system.name}: ${shape.parents} × ${shape.children}`);
    rows.push({ ...shape, ...summarise(await run(shape, repeats), system.timerMs) });
  }
  const afterMB = server.memoryMB();
  const result: Result = { system: system.name, startUpMs: server.startUpMs, idleMB, afterMB, rows };
  if (extended) {
    result.firstToken = await measureFirstToken(server.url, model);
    const { outMs, backMs } = await runRound(server.url, model, THOUSAND, THOUSAND_CHILD_MS);
    result.thousandMs = outMs + backMs;
  }
  await server.stop();
  return result;
}

export function summarise(rounds: Round[], timerMs = 0): Omit<Row, keyof Shape> {
  const middle = (figureOf: (round: Round) => number): number => median(rounds.map(figureOf));
  return {
    outMs: middle((round) => round.outMs),
    backMs: middle((round) => round.backMs),
    totalMs: middle(({ outMs, backMs }) => outMs + (backMs > timerMs ? backMs - timerMs : backMs)),
    promptKB: middle((round) => round.promptKB),
  };
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const half = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(half)] as number) + (sorted[Math.ceil(half)] as number)) / 2;
}
