import { type Entry, type ToolMessage, textOf, toolCallsOf } from "../../../api/entries.ts";
import { counted } from "../ui/format.ts";

export interface ToolNote {
  text: string;
  isTrouble: boolean;
}

type Fate = "used" | "running" | "waiting" | "denied" | "expired" | "unfinished" | "refused" | "failed";

const WORDS: Record<Fate, (what: string) => string> = {
  used: (what) => `Used ${what}`,
  running: (what) => `Calling ${what}`,
  waiting: (what) => `Waiting to run ${what}`,
  denied: (what) => `A person denied ${what}`,
  expired: (what) => `Nobody approved ${what} in time`,
  unfinished: (what) => `The turn ended before ${what} did`,
  refused: (what) => `Not allowed: ${what}`,
  failed: (what) => `Failed: ${what}`,
};

function causeOf(result: ToolMessage): { status?: string; error: string } {
  const text = textOf(result);
  try {
    const { status, error } = JSON.parse(text);
    return { status, error: typeof error === "string" ? error : text };
  } catch {
    return { error: text };
  }
}

function fateOf(result: ToolMessage | undefined, isWaiting: boolean): [Fate, cause?: string] {
  if (!result) return [isWaiting ? "waiting" : "running"];
  if (!result.isError) return ["used"];
  const { status, error } = causeOf(result);
  if (error.startsWith("A person denied")) return ["denied"];
  if (error.startsWith("Nobody approved")) return ["expired"];
  if (error.startsWith("The run ended before")) return ["unfinished"];
  return [status === "forbidden" ? "refused" : "failed", error.slice(0, 300)];
}

/** What became of the tool calls of the reply at `at`. Those with the same tool and fate share a line. */
export function toolNotes(entries: Entry[], at: number, isWaiting: boolean): ToolNote[] {
  const reply = entries[at];
  if (reply?.role !== "assistant") return [];
  const results: ToolMessage[] = [];
  for (let next = at + 1; entries[next] && entries[next]?.role !== "assistant"; next++) {
    const entry = entries[next];
    if (entry?.role === "tool") results.push(entry);
  }
  const calls = toolCallsOf(reply).flatMap(({ id, name }) => {
    const [fate, cause] = fateOf(
      results.find(({ callId }) => callId === id),
      isWaiting,
    );
    return name === "sessions_yield" ? [] : { name, fate, cause };
  });
  return [...Map.groupBy(calls, ({ name, fate }) => `${fate} ${name}`).values()].flatMap(({ 0: call, length }) => {
    if (!call) return [];
    const { name, fate, cause } = call;
    const tasks = length === 1 ? "a task" : counted(length, "task");
    const isTrouble = !["used", "running", "waiting"].includes(fate);
    if (name === "sessions_spawn" && fate === "used") return { text: `Delegated ${tasks}`, isTrouble };
    if (name === "workflow" && fate === "used")
      return { text: `Started ${length === 1 ? "a workflow" : `${length} workflows`}`, isTrouble };
    const isRefusedSpawn = name === "sessions_spawn" && cause !== undefined;
    const words = isRefusedSpawn
      ? `Could not delegate ${tasks}`
      : WORDS[fate](length > 1 ? `${name} ×${length}` : name);
    return { text: cause ? `${words}. ${cause}` : words, isTrouble };
  });
}
