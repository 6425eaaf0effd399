import type { ToolAnnotations } from "@modelcontextprotocol/server";

type Args = Record<string, unknown>;

/** `stop` needs the scope write, but is let through for a tenant that may start no work. */
type Effect = "read" | "stop" | "work";

interface Offer {
  /** In place of what a model inside Covey is told, where that would mislead a client. */
  description?: string;
  annotations: ToolAnnotations;
  effectOf(args: Args): Effect;
}

const READING: Offer = { annotations: { readOnlyHint: true }, effectOf: () => "read" };

export const WAIT_TOOL = "sessions_yield";

/** The session tools that `/mcp` serves. */
export const OFFERS: ReadonlyMap<string, Offer> = new Map<string, Offer>([
  [
    "sessions_spawn",
    {
      description: `Start a sub-agent in the background, and get its runId at once. It sees only \`task\`. Get its result with ${WAIT_TOOL}.`,
      annotations: { readOnlyHint: false },
      effectOf: () => "work",
    },
  ],
  [
    WAIT_TOOL,
    {
      ...READING,
      description:
        "Wait for runs to end, and read their results. With the status `timeout` they are still at work: call it again.",
    },
  ],
  [
    "subagents",
    {
      description: "List your active and recent runs, steer one with a message, or kill one or all.",
      annotations: { readOnlyHint: false },
      effectOf: ({ action }) =>
        (action || "list") === "list" ? "read" : action === "kill" || action === "cancel" ? "stop" : "work",
    },
  ],
  ["sessions_list", READING],
  ["sessions_history", READING],
  [
    "session_status",
    {
      annotations: { readOnlyHint: false, destructiveHint: false },
      effectOf: ({ model }) => ((model ?? "") === "" ? "read" : "work"),
    },
  ],
  ["agents_list", READING],
]);
