import { type Message, textOf, toolCallsOf } from "../../api/entries.ts";

interface Spawn {
  task: string;
  /** Absent if the spawn was refused. */
  runId?: string;
  error?: string;
}

/** What has happened since the last request. The demo model keeps no state, and reads this from the transcript. */
export interface Progress {
  request: string;
  /** Whether the request is a task that another session handed down. */
  isTask: boolean;
  /** The spawns of each reply that made some. */
  rounds: Spawn[][];
  /** Children's results, by run id. */
  results: Map<string, string>;
  /** The runs whose results came after the last reply. */
  fresh: string[];
  yieldFailed: boolean;
}

const REQUEST_KINDS = new Set(["user", "task", "steer", "session"]);
const CHILD_RESULT = /^<child_result>\n(.*?)\n<\/child_result>$/ms;

export function readProgress(messages: Message[]): Progress {
  const start = messages.findLastIndex((it) => it.role === "user" && REQUEST_KINDS.has(it.source.kind));
  const request = messages[start];
  const progress: Progress = {
    request: request ? textOf(request) : "",
    isTask: messages.some((it) => it.role === "user" && it.source.kind === "task"),
    rounds: [],
    results: new Map(),
    fresh: [],
    yieldFailed: false,
  };
  const spawns = new Map<string, Spawn>();
  for (const message of messages.slice(start + 1)) {
    if (message.role === "assistant") {
      const round = toolCallsOf(message)
        .filter((call) => call.name === "sessions_spawn")
        .map((call) => {
          const spawn = { task: fieldOf(call.input, "task") ?? "" };
          spawns.set(call.id, spawn);
          return spawn;
        });
      if (round.length) progress.rounds.push(round);
      progress.fresh = [];
    } else if (message.role === "tool") {
      if (message.name === "sessions_yield") progress.yieldFailed = message.isError;
      const spawn = spawns.get(message.callId);
      if (spawn) Object.assign(spawn, spawnOutcome(textOf(message)));
    } else if (message.source.kind === "announce") {
      progress.results.set(message.source.runId, CHILD_RESULT.exec(textOf(message))?.[1] ?? "It gave no result.");
      progress.fresh.push(message.source.runId);
    }
  }
  return progress;
}

function spawnOutcome(result: string): Pick<Spawn, "runId" | "error"> {
  if (fieldOf(result, "status") === "accepted") return { runId: fieldOf(result, "runId") };
  return { error: fieldOf(result, "error") ?? result };
}

function fieldOf(json: string, name: string): string | undefined {
  try {
    const value: unknown = JSON.parse(json)[name];
    return typeof value === "string" ? value : undefined;
  } catch {
    return undefined;
  }
}
