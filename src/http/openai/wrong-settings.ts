import { type ChatRequest, chatRequestSchema } from "../../api/completions.ts";
import type { AppContext } from "../context.ts";
import { warn } from "../warnings.ts";
import { SAMPLING_FIELDS } from "./settings.ts";

// Version 0.1 took a chat completion with anything in these fields, so a wrong value is a warning and no refusal.
// `response_format` is not among them, since an answer in another format would do harm.
const FIELDS = [
  ...Object.values(SAMPLING_FIELDS),
  "max_completion_tokens",
  "max_tokens",
  "n",
  "parallel_tool_calls",
  "metadata",
  "tool_choice",
] as const;

type Sent = Partial<Record<keyof ChatRequest, unknown>>;

function faultOf(sent: Sent, field: (typeof FIELDS)[number]): string | undefined {
  if (field !== "tool_choice") return chatRequestSchema.shape[field].safeParse(sent[field]).error?.issues[0]?.message;
  const hasTools = Array.isArray(sent.tools) && sent.tools.length > 0;
  return hasTools || sent.tool_choice === "auto" || sent.tool_choice === "none" ? undefined : "There are no tools";
}

function faultsOf(sent: Sent | null): [field: string, fault: string][] {
  return FIELDS.flatMap((field) => {
    const fault = sent && (sent[field] ?? null) !== null && faultOf(sent, field);
    return fault ? [[field, fault]] : [];
  });
}

export function withoutWrongSettings(sent: unknown): unknown {
  const cleared = faultsOf(sent as Sent).map(([field]) => [field, null]);
  return cleared.length > 0 ? { ...(sent as Sent), ...Object.fromEntries(cleared) } : sent;
}

export async function warnOfWrongSettings(c: AppContext, body: ChatRequest): Promise<void> {
  if (FIELDS.every((field) => body[field] !== null)) return;
  for (const [field, fault] of faultsOf(await c.req.json())) warn(c, field, `${fault}. So it was ignored.`);
}
