import { defineHook } from "../../actor/handlers.ts";
import type { ToolMessage } from "../../api/entries.ts";
import type { ModelReply, ModelRequest } from "../../models/types.ts";
import type { InboxItem } from "./inbox.ts";
import type { EndedRun, Run } from "./state.ts";
import type { SpawnToolArgs } from "./subagents/parent/spawn-args.ts";
import type { Announce, Child } from "./subagents/protocol.ts";
import type { ToolResult } from "./tools/tool.ts";

// What extensions can follow in a session. The core handles none of these: it calls its own parts first.
// An event runs in the transaction that it tells of.

export const runBegan = defineHook<Run>("run.began");
/** The run is now queued, running or waiting. `from` is absent for a new run. */
export const phaseChanged = defineHook<{ run: Run; from?: Run["phase"] }>("run.phase");
export const runEnded = defineHook<EndedRun>("run.ended");
/** All that the session has started is being stopped: by a stop, a reset, or the failure of its task. */
export const workStopped = defineHook<void>("session.workStopped");
/** An item of the inbox was thrown away: by a stop, or because its run had ended. */
export const itemDropped = defineHook<InboxItem>("inbox.dropped");

/** `sessions_spawn` was called with `collect`. The extension that has collector children answers for the tool. */
export const spawningCollector = defineHook<{ args: SpawnToolArgs; inTurn: boolean }, ToolResult>("spawn.collector");

export interface ModelCall {
  request: ModelRequest;
  /** A failure's message is free of secrets. */
  reply: ModelReply;
  startedAtMs: number;
}

/** One attempt on one model has ended, and the run has yet to act on it. */
export const modelCalled = defineHook<ModelCall>("model.called");
/** A tool call's result has been stored. `input` is the call's arguments, as they were written. */
export const toolCalled = defineHook<{ input: string; result: ToolMessage }>("tool.called");

/** In the requester, whenever a child's record is stored. */
export const childChanged = defineHook<Child>("child.changed");
/** In the requester, once for each child, whatever its outcome and whether or not it is still wanted. */
export const childEnded = defineHook<{ child: Child; announce: Announce }>("child.ended");
/** The extension that spawned the child may deliver its result: it answers true, and calls `settle` when that is done. */
export const deliveringResult = defineHook<{ child: Child; announce: Announce }, true | undefined>("child.delivering");

/**
 * The session's store is about to be emptied, in this transaction. A message that is sent now to a workspace, a gateway
 * or the tenant arrives before the erasure counts as done. One to a session is replaced by `otherSessionErased`.
 */
export const sessionErasing = defineHook<void>("session.erasing");

export interface OtherErased {
  key: string;
  /** The tasks whose records here have gone with it. */
  runIds: string[];
  /** Whether a text names that session, or one below it. */
  mentions(text: string): boolean;
}

/** A session whose text this one may hold has been erased. */
export const otherSessionErased = defineHook<OtherErased>("session.otherErased");

/** A compaction is about to ask for its summary. A handler may add to the instructions for that. */
export const summaryPrompt = defineHook<void, string | undefined>("compaction.prompt");
/** A compaction has stored the summary that the model wrote. */
export const compacted = defineHook<{ summary: string }>("compaction.done");

/** A part of the system prompt. It must be the same in every step, or the provider's cache is lost. */
export const promptSection = defineHook<{ tools: ReadonlySet<string> }, string | undefined>("prompt.section");
/** What changes from step to step. It is sent after the transcript, and not stored. */
export const promptReminder = defineHook<void, string | undefined>("prompt.reminder");
/** The optional parameters of `sessions_spawn` that mean something in this session, and that its model is shown. */
export const spawnParameters = defineHook<void, string[]>("spawn.parameters");
/** Variables for a command on a runner. Their `${NAME}` are filled in only when the runner takes the command. */
export const commandVariables = defineHook<void, Record<string, string>>("exec.variables");
