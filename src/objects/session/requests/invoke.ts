import { defineCall, type Handlers } from "../../../actor/handlers.ts";
import { once, readReceipt, writeReceipt } from "../../../actor/receipts.ts";
import { withTimeout } from "../../../actor/time.ts";
import type { Caller } from "../../../api/audit.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { limits } from "../../../limits/index.ts";
import { Refusal } from "../../../refusal.ts";
import { assertOpen } from "../control.ts";
import { publishNow } from "../publish.ts";
import type { Session } from "../session.ts";
import { checkApproval } from "../tools/approvals.ts";
import { checkArguments } from "../tools/arguments.ts";
import { errorResult, type Suspension, type Tool, type ToolResult } from "../tools/tool.ts";
import { jsonSchemaOf, knownTools, policyOf } from "../tools/toolbox.ts";
import { ignored, withWarnings } from "../tools/warnings.ts";
import { failedResult, isRepeatable, thrownResult } from "../turn/act.ts";
import { outsideCallers } from "../turn/suspended.ts";

export interface Invocation {
  tool: string;
  args: Record<string, unknown>;
  /** Stands in for `args.action` in tools that have one. */
  action?: string;
  idempotencyKey?: string;
}

/** Runs one tool as the session, under its policy, outside its turns. */
export const invokeTool = defineCall<Invocation, ToolResult>("tool.invoke");

const IN_PROGRESS = errorResult(
  "A call with this idempotency key has been started. It is still running, or its effect is unknown.",
);

/** A refusal is known to have had no effect, so it is the call's result for its key too. */
function refusedResult(error: unknown): ToolResult {
  if (error instanceof Refusal && error.status < 429) return thrownResult(error);
  throw error;
}

async function perform(
  session: Session,
  tool: Tool,
  args: unknown,
  signal: AbortSignal,
  key?: string,
  by?: Caller,
): Promise<ToolResult> {
  const id = key ?? `invoke/${session.host.uuid()}`;
  const call = { session, id, inTurn: false, by };
  const callers = outsideCallers(session);
  const finished = new Promise<ToolResult>((resolve) => callers.set(id, resolve));
  const gate = (): ToolResult | Suspension | undefined => checkApproval(call, tool.name, args);
  try {
    let outcome: ToolResult | Suspension;
    if ("apply" in tool) {
      outcome = once(session, key, () => gate() ?? tool.apply(args, call));
    } else {
      if (key && !isRepeatable(tool, args)) writeReceipt(session, key, IN_PROGRESS);
      outcome = session.db.transact(gate) ?? (await tool.execute(args, { ...call, signal }).catch(refusedResult));
    }
    // A repeat must not take this caller's place, nor wait for a result that a restart has lost.
    if (key && "waitingOn" in outcome) writeReceipt(session, key, outcome);
    const result = "waitingOn" in outcome ? await finished : outcome;
    if (key && (result !== outcome || "execute" in tool)) writeReceipt(session, key, result);
    return result;
  } finally {
    callers.delete(id);
  }
}

function invoke(
  session: Session,
  { tool: name, args, action, idempotencyKey }: Invocation,
  by?: Caller,
): Promise<ToolResult> {
  assertOpen(session);
  return withTimeout(session.host, limits.invokeMs, async (signal) => {
    const tool = (await knownTools(session, signal)).find((known) => known.name === name);
    const decision = tool && policyOf(session)(tool);
    if (!tool || !decision?.allowed) {
      throw new Refusal(
        404,
        "not_found",
        `Tool not available: ${name}${decision && !decision.allowed ? ` (${decision.reason})` : ""}`,
      );
    }
    const key = idempotencyKey && `invoke/${name}/${idempotencyKey}`;
    const known = key ? readReceipt<ToolResult | Suspension>(session, key)?.value : undefined;
    if (known && "waitingOn" in known) return IN_PROGRESS;
    const takesAction = action && "action" in ((jsonSchemaOf(tool.parameters).properties as object | undefined) ?? {});
    const checked = checkArguments(tool, takesAction ? { action, ...args } : args);
    if ("error" in checked) return known ?? errorResult(checked.error);
    const isActionUsed = takesAction && (!("action" in args) || args.action === action);
    const warnings = [
      ...checked.warnings,
      ...(tool.warnings?.(checked.args, session) ?? []),
      ...(isActionUsed ? [] : ignored({ action }, ["action"], takesAction ? "`args` has its own" : `${name} has none`)),
    ];
    if (known) return withWarnings(known, warnings);
    const result = await perform(session, tool, checked.args, signal, key, by).catch((error) =>
      "execute" in tool ? failedResult(tool, checked.args, error) : thrownResult(error),
    );
    await Promise.all([
      publishNow(session),
      ...session.sender.outbox
        .destinations()
        .filter((dest) => dest.startsWith("session:"))
        .map((dest) => session.sender.drained(dest)),
    ]);
    return JSON.parse(JSON.stringify(withWarnings(result, warnings)), (_, value) =>
      typeof value === "string" ? hideSecrets(value, session.tenant) : value,
    );
  });
}

export const invoking: Handlers<Session> = [invokeTool.handle(invoke)];
