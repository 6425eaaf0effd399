import { defineCell } from "../../actor/db.ts";
import type { Session } from "../../objects/session/session.ts";

declare module "../../objects/session/state.ts" {
  interface RunExtras {
    acp?: HarnessRequest;
  }
}

/** What a spawn asked for. It travels as `extras.acp`. */
export interface HarnessRequest {
  harness: string;
  backend?: string;
  cwd?: string;
  model?: string;
  thinking?: string;
  resumeSessionId?: string;
  streamsToParent: boolean;
}

/** The harness's own session. */
export interface Remote {
  backend: string;
  sessionId: string;
  /** Whether a new process of the harness can take it up. */
  isResumable: boolean;
}

export interface HarnessState {
  /** The spawn's request. The field's name is stored, so it stays. */
  order: HarnessRequest;
  /** Stored with the first prompt, since a harness may not keep a session that has had none. */
  remote?: Remote;
  /** The transcript up to here has been sent. It is stored before the prompt leaves. */
  sentSeq: number;
  /** The prompt that has no answer yet. It is `heard` once the harness has reacted to it. */
  unanswered?: { fromSeq: number; heard: boolean };
  /** Failed connections since the run last made progress. This and the fields below belong to the latest run. */
  failures: number;
  denials: number;
  /** What the harness was in the middle of saying when the run ended. */
  cutOffSeq?: number;
  /** What the spawn asked for, and the harness does not offer. */
  unmet?: string[];
}

export const harnessCell = defineCell<HarnessState>("acp");

export function harnessState(session: Session): HarnessState {
  return session.db.get(harnessCell) as HarnessState;
}

export function updateHarness(session: Session, patch: Partial<HarnessState>): void {
  session.db.set(harnessCell, { ...harnessState(session), ...patch });
}
