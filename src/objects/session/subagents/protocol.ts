import { defineCall, defineMessage } from "../../../actor/handlers.ts";
import type { Attachment, ProducedFiles } from "../../../api/attachments.ts";
import type { TaskProgress, TaskSpawn } from "../../../api/records.ts";
import type { Route } from "../../../api/route.ts";
import type { AllowDeny, ThinkingLevel } from "../../../config/schema.ts";
import type { FileRights } from "../chat.ts";
import type { RunExtras, StoredSession } from "../state.ts";
import type { Amount } from "./amounts.ts";

/** All that a child needs to start. */
export interface StartRequest {
  spawn: TaskSpawn;
  task: string;
  attachments?: Attachment[];
  role: StoredSession["role"];
  actsFor?: string;
  ancestors: string[];
  /** The requester's epoch, which the announce echoes. */
  epoch: number;
  models: string[];
  thinking?: ThinkingLevel;
  narrowed?: AllowDeny[];
  skills?: string[];
  /** The chat that the tree came from. */
  originRoute?: Route;
  timeoutMs: number;
  mode: "run" | "session";
  cleanup: "keep" | "delete";
  /** Its result is handed over as soon as it arrives, so it is sent no `handedOver`. */
  isDoneOnArrival?: boolean;
  /** The entries of the requester's transcript that a fork starts on. */
  fork?: { summarySeq?: number; fromSeq: number; toSeq: number };
  /** They become the run's. */
  extras: RunExtras;
}

export interface Announce {
  runId: string;
  epoch: number;
  progress: TaskProgress;
  /** Sanitised, and whole. */
  result: string;
  /** It ended on a control token, and has nothing to say. */
  silent: boolean;
  unreadSteers: number;
  /** Where the answer goes instead of the place that the spawn came from. */
  route?: Route;
  extras: {
    /** Set if the result is the model's own answer, and names files for a chat. */
    fileRights?: FileRights;
    /** The parsed result of a spawn with an `outputSchema`. */
    value?: unknown;
    /** What it used of a budget that came out of its requester's. */
    spent?: Amount;
    produced?: ProducedFiles;
    postedInThread?: boolean;
  };
}

/** The requester's record of one run of a child. */
export interface Child {
  spawn: TaskSpawn;
  source: "subagent" | "cron";
  epoch: number;
  mode: StartRequest["mode"];
  cleanup: StartRequest["cleanup"];
  route?: Route;
  /** No model waits for it: its result stays on its task, or goes to a callback or an extension. */
  detached?: boolean;
  /** Its result is not handed over at all, or is answered in a turn that sends nothing to the chat. */
  completion?: "none" | "private";
  /** An extension collects its result, and bounds how many such children there are. It is `detached` too. */
  collected?: boolean;
  /** It began with a copy of its requester's transcript. Records of earlier releases do not say. */
  isFork?: boolean;
  /** Its result's `value`, if that is short enough for lists. */
  listedValue?: unknown;
  /** See `transition.ts`. */
  status: "active" | "stopping" | "stored" | "consumed" | "answered" | "undelivered" | "dropped";
  progress: TaskProgress;
  heardAtMs: number;
  /** How often it could not be reached, and how often its result has failed to get an answer. */
  unreachable?: number;
  failures?: number;
  deliveryError?: string;
  retryAtMs?: number;
  extras: ChildExtras;
}

/** An extension declares its own fields. */
export interface ChildExtras {
  callbackUrl?: string;
  /** What it holds of its requester's budget. */
  reserved?: Amount;
  redeliveredAtMs?: number;
}

export const start = defineMessage<StartRequest>("subagent.start");
export const progressed = defineMessage<{ runId: string; progress: TaskProgress }>("subagent.progressed");
export const announced = defineMessage<Announce>("subagent.announced");
/** A result whose requester is gone, on its way to that one's requester. */
export const forwarded = defineMessage<{ child: Child; announce: Announce }>("subagent.forwarded");
/** The hand-over is done, so the child may be archived. */
export const handedOver = defineMessage<{ runId: string }>("subagent.handedOver");
/** Stops whatever the session is doing, and all below it. */
export const stop = defineMessage<{ reason: string }>("subagent.stop");
export const steer = defineMessage<{ runId: string; text: string; callId: string }>("subagent.steer");
export const steered = defineMessage<{ runId: string; callId: string; refusal?: string }>("subagent.steered");

/** Nothing, if the session has no record of the run. */
export const readProgress = defineCall<{ runId: string }, TaskProgress | undefined>("subagent.progress");
