import { createHash } from "node:crypto";
import type { Session } from "../session.ts";
import type { Run } from "../state.ts";
import type { ToolCall } from "./tool.ts";

/** What a server outside Covey is told of who makes a tool call. None of it comes from the model. */
export interface CallIdentity {
  callId: string;
  user?: string;
  sessionKey: string;
  runId?: string;
  metadata?: Record<string, unknown>;
}

/** A call's id for the outside. It is short and safe in a URL, and names its session, so that a result can find it. */
export function publicCallId({ state }: Session, id: string): string {
  return `call_${state.sessionId}_${createHash("sha256").update(id).digest("hex").slice(0, 16)}`;
}

export function sessionIdIn(callId: string): string | undefined {
  return /^call_(.+)_[\da-f]{16}$/.exec(callId)?.[1];
}

/** The caller's own fields, from the task or request that the run works for. */
export function metadataOf(run: Run | undefined): Record<string, unknown> | undefined {
  return run?.task?.spawn.metadata ?? run?.extras.metadata;
}

export function identityOf({ session, id, inTurn }: ToolCall): CallIdentity {
  const run = inTurn ? session.run : undefined;
  return {
    callId: publicCallId(session, id),
    user: session.user?.id,
    sessionKey: session.key,
    runId: run?.id,
    metadata: metadataOf(run),
  };
}
