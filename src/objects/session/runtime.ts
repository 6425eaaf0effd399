import type { TaskSpawn } from "../../api/records.ts";
import type { SpawnArgs } from "../../api/tasks.ts";
import type { AllowDeny } from "../../config/schema.ts";
import type { OpenCall } from "./open-calls.ts";
import type { Session, Turn } from "./session.ts";
import type { EndedRun, RunExtras } from "./state.ts";
import type { SpawnToolArgs } from "./subagents/parent/spawn-args.ts";
import type { Announce } from "./subagents/protocol.ts";
import type { ToolResult } from "./tools/tool.ts";
/** Runs a sub-agent's turns in the model loop's place, as the extension `acp` does with a coding harness. */
export interface Runtime {
  /** The `runtime` of a spawn. */
  name: TaskSpawn["runtime"];

  // In the requester.

  /** The parameters of `sessions_spawn` that the model is shown for it. */
  spawnParameters?(session: Session): (keyof SpawnToolArgs)[];
  /** The agents that it offers beside those of the config. */
  agents?(session: Session): string[];
  /** Says how a spawn is to run, or throws a `Refusal`. It stores nothing. */
  planSpawn?(session: Session, args: SpawnArgs, chosen: { agentId: string; narrowed?: AllowDeny[] }): RuntimePlan;

  // In the child. The rest is called only for a session that it `owns`.

  owns(session: Session): boolean;
  /** Works on the run until it has paused or ended it. */
  runTurn(session: Session, turn: Turn): Promise<void>;
  steered?(session: Session): void;
  heartbeat?(session: Session): void;
  /** A call of the run's open step has its result, which is given here whole. */
  toolEnded?(session: Session, call: OpenCall, result: ToolResult): void;
  /** Resolves when what the task opened is closed. Its result waits for that. */
  close?(session: Session): Promise<void>;
  /** The text to hand over, in place of the announce's own. */
  resultOf?(session: Session, run: EndedRun, announce: Announce): string;
  /** What it stores beside the transcript, for an export. `id` counts from 1, until there is no such record. */
  exportRecord?(session: Session, id: number): unknown;
  importRecord?(session: Session, id: number, record: unknown): void;
  /** The session has been stopped or archived. */
  release?(session: Session): void;
  /** The session has a new id and an empty transcript. */
  reset?(session: Session): void;
}

export interface RuntimePlan {
  agentId: string;
  models: string[];
  extras: RunExtras;
}
