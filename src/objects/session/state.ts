import type { Usage } from "../../api/entries.ts";
import type { Outcome, TaskSpawn, WorkflowProgress } from "../../api/records.ts";
import type { Route } from "../../api/route.ts";
import type { AllowDeny, ThinkingLevel } from "../../config/schema.ts";
import type { Sampling } from "../../models/types.ts";
import type { ThreadRequest } from "./chat.ts";
import type { BudgetGrant } from "./subagents/budget.ts";
import type { ClientTools, HandedCalls } from "./tools/client-tools.ts";

/** What a run was asked for beside its message. An extension declares its own fields. */
export interface RunExtras {
  budget?: BudgetGrant;
  outputSchema?: object;
  /** Of the request or the task above, for the application's tools. A task's own is in its spawn. */
  metadata?: Record<string, unknown>;
  /** The result, where it was given as a value and not as the last message. */
  typed?: { value: unknown };
  /** How often a result that did not fit `outputSchema` has been sent back. */
  repairs?: number;
  thread?: ThreadRequest;
  /** The run is that of `/compact`, and has yet to make its summary. */
  compact?: { instructions: string };
  /** A shorter time for its turn than the config gives, with the name of the setting. */
  timeout?: { ms: number; setting: string };
  withoutPromptFiles?: boolean;
  sampling?: Sampling;
  clientTools?: ClientTools;
  /** The calls that go to the client when their step has closed. */
  handed?: HandedCalls;
  /** The most that one model call may write. */
  maxTokens?: number;
  /** The latest reply reached that limit, or the model's own. */
  cutOff?: boolean;
  /** The parts of `sampling` that the latest model did not take. */
  unsupported?: string[];
}

/** The entries from one `seq` to another, both included. */
export interface SeqRange {
  fromSeq: number;
  toSeq: number;
}

export interface StoredSession {
  key: string;
  sessionId: string;
  agentId: string;
  role: "main" | "orchestrator" | "leaf";
  /** The session whose role, sandbox and depth it has. Such a session calls no model, and so holds no slot. */
  actsFor?: string;
  /** The keys of the sessions above it, the root first. */
  ancestors: string[];
  /** Raised by a stop or a reset. A result from an older epoch wakes nothing. */
  epoch: number;
  label?: string;
  title?: string;
  /** The primary model and its fallbacks, as the spawn chose them. */
  models?: string[];
  modelOverride?: string;
  /** What `/usage` has put under each answer in a chat. */
  usageFooter?: "tokens" | "full";
  thinking?: ThinkingLevel;
  /** The `tools` of this session's spawn, and of those above it. */
  narrowed?: AllowDeny[];
  /** The skills that its spawn, and those above it, all allow. */
  skills?: string[];
  /** For a sub-agent, the chat that its tree came from. */
  originRoute?: Route;
  lastRoute?: Route;
  usage: Usage;
  /** The input of the latest model call. */
  contextTokens: number;
  /** The current transcript is the entries from `firstSeq` to `lastSeq`. */
  firstSeq: number;
  lastSeq: number;
  /** After a compaction the model sees the summary, and then the entries from `fromSeq`. */
  compacted?: { summarySeq: number; fromSeq: number };
  /** Entries that the model no longer sees, such as heartbeats with nothing to say. They are in order. */
  leftOut?: SeqRange[];
  abortedLastRun: boolean;
  /** Its last run was restarted too often, and was given up. */
  tombstoned?: boolean;
  createdAtMs: number;
  updatedAtMs: number;
  archivedAtMs?: number;
}

export interface SessionState extends StoredSession {
  sandboxed: boolean;
  /** The id of its end user. It comes from the address, which children share. */
  user?: string;
}

export type Phase =
  | { state: "queued" }
  /** Once it has `begun`, a missing turn means that a restart cut it off. */
  | { state: "running"; begun: boolean }
  /** `on` is `children`, `retry`, `suspension`, or what a suspended tool call named. */
  | { state: "waiting"; on: string; untilMs?: number };

export type CallState = "pending" | "started" | "done" | { waitingOn: string; warnings?: string[] };

/** What makes a run a background task. */
export interface RunTask {
  spawn: TaskSpawn;
  /** 0 is no limit. */
  timeoutMs: number;
}

export interface Run {
  id: string;
  rootRunId: string;
  /** The roots of the results that it has read besides: its answer is theirs too. */
  joinedRoots?: string[];
  task?: RunTask;
  /** What started it. */
  cause: "message" | "result";
  route?: Route;
  model?: string;
  thinking?: ThinkingLevel;
  /** A caller's additions to the system prompt. */
  instructions?: string;
  extras: RunExtras;
  phase: Phase;
  phaseSinceMs: number;
  /** Rises each time that the run queues or starts to work, so that an older turn or lease is known as such. */
  attempt: number;
  /** Rises with every change. */
  revision: number;
  /** Time in earlier phases: at work, at work in this turn, and all that counts towards the spawn's timeout. */
  clock: { workedMs: number; turnMs: number; countedMs: number };
  createdAtMs: number;
  startedAtMs?: number;
  lastProgressAtMs: number;
  steps: number;
  usage: Usage;
  /** The reply whose tool calls are not all done, or whose step has not been closed. */
  open?: { seq: number; calls: CallState[]; imageChars?: number; names: string[] };
  /** The open step called `sessions_yield`. */
  yielding?: boolean;
  /** Where the run is in its list of models, after failures in this step. */
  trying?: { index: number; failures: number; contextTokens?: number; contextErrors?: number };
  /** The 429s since its last reply. */
  limited?: { sinceMs: number; count: number };
  lastError?: string;
  progress?: WorkflowProgress;
  lastTextSeq?: number;
  lastToolSeq?: number;
  /** The latest reply with text beside its tool calls, which is the turn's answer if no other follows. */
  unsentSeq?: number;
  /** Replies without text, where an answer was owed. */
  emptyReplies?: number;
  /** Replies that reached the output limit in a tool call, and the latest such call's tool. */
  cutOffs?: { tool: string; count: number };
  toolCounts?: Record<string, number>;
  /** Digests of the latest steps, and how many steps in a row repeated one. */
  repeats?: { digests: number[]; count: number };
  recovery?: { count: number; atMs: number; told: boolean };
}

export interface Ending {
  outcome: Outcome;
  error?: string;
  /** The work so far is handed over in spite of the error. */
  partial?: boolean;
}

export interface EndedRun extends Run, Ending {
  endedAtMs: number;
  /** Steers that were accepted, and came too late to be read. */
  unreadSteers: number;
}
