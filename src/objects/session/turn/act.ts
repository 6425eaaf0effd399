import { untilAborted } from "../../../actor/time.ts";
import { limits } from "../../../limits/index.ts";
import { messageOf, Refusal } from "../../../refusal.ts";
import { pauseRun } from "../lifecycle.ts";
import { type OpenCall, openCalls, setCallState, stateOf, storeResult } from "../open-calls.ts";
import type { Session, Turn } from "../session.ts";
import { checkApproval } from "../tools/approvals.ts";
import { checkArguments } from "../tools/arguments.ts";
import { handToClient, isClientCall } from "../tools/client-tools.ts";
import { errorResult, type RemoteTool, type Suspension, type Tool, type ToolResult } from "../tools/tool.ts";
import { meantCall, TOOL_CALL } from "../tools/tool-help.ts";
import { policyOf } from "../tools/toolbox.ts";
import { withWarnings } from "../tools/warnings.ts";
import { closeStep } from "./close-step.ts";
import { commit, isCurrent, TurnOver } from "./guard.ts";
import { currentModel } from "./think.ts";

const CUT_OFF =
  "A restart cut this call off. It may or may not have taken effect, and was not made again. Check before you repeat it.";

const UNCERTAIN = "It may or may not have taken effect. Check before you repeat it.";

export function thrownResult(error: unknown): ToolResult {
  return errorResult(messageOf(error), error instanceof Refusal && error.status === 403 ? "forbidden" : "error");
}

export function isRepeatable({ repeatable }: RemoteTool<unknown>, args: unknown): boolean {
  return typeof repeatable === "function" ? repeatable(args) : repeatable;
}

/** A refusal is known to have had no effect. Any other error may have come after it, with the reply lost. */
export function failedResult(tool: RemoteTool<unknown>, args: unknown, error: unknown): ToolResult {
  if (error instanceof Refusal || isRepeatable(tool, args)) return thrownResult(error);
  return errorResult(`${messageOf(error)}\n${UNCERTAIN}`);
}

interface Checked<T = Tool> {
  tool: T;
  args: unknown;
  warnings: string[];
}

/** The policy is asked again here: a model can call what it was not offered, and the config may have changed. */
function check(session: Session, call: OpenCall, tool: Tool | undefined): Checked | ToolResult {
  const { name, input } = meantCall(call.part);
  if (call.index >= limits.toolCallsPerStep)
    return errorResult(`One reply can make ${limits.toolCallsPerStep} tool calls.`);
  if (name === TOOL_CALL.name) return errorResult(`${name} takes JSON like {"name": "a tool", "arguments": {}}.`);
  if (!tool) return errorResult(`There is no tool ${name}.`);
  const model = currentModel(session);
  const decision = policyOf(session, typeof model === "string" ? undefined : model)(tool);
  if (!decision.allowed) return errorResult(`This session may not use ${name}: ${decision.reason}`, "forbidden");
  try {
    const checked = checkArguments(tool, JSON.parse(input.trim() || "{}"));
    if ("error" in checked) {
      const help = tool.brief || tool.server ? `\nFor its parameters, call tool_help with {"names":["${name}"]}.` : "";
      return errorResult(checked.error + help);
    }
    return {
      tool,
      args: checked.args,
      warnings: [...checked.warnings, ...(tool.warnings?.(checked.args, session) ?? [])],
    };
  } catch (error) {
    return errorResult(`The arguments for ${name} are not JSON: ${messageOf(error)}`);
  }
}

function record(
  session: Session,
  call: OpenCall,
  outcome: ToolResult | Suspension,
  warnings: string[] = [],
  startedAtMs?: number,
): void {
  // `finishToolCall` may have come first.
  if (stateOf(session, call) === "done") return;
  if ("waitingOn" in outcome) setCallState(session, call, { ...outcome, ...(warnings.length > 0 && { warnings }) });
  else storeResult(session, call, withWarnings(outcome, warnings), startedAtMs);
}

async function execute(
  session: Session,
  turn: Turn,
  call: OpenCall,
  { tool, args, warnings }: Checked<RemoteTool<unknown>>,
): Promise<void> {
  if (!isCurrent(session, turn)) throw new TurnOver();
  const startedAtMs = session.host.now();
  const run = async (): Promise<ToolResult | Suspension> =>
    tool.execute(args, { session, id: call.id, inTurn: true, signal: turn.signal });
  const outcome = await untilAborted(turn.signal, run()).catch((error) => failedResult(tool, args, error));
  commit(session, turn, () => {
    record(session, call, outcome, warnings, startedAtMs);
    session.updateRun({ recovery: undefined });
  });
}

/** The work of a remote tool, which may begin once its start has been stored. */
type Started = () => Promise<void>;

/** Makes the call, or for a remote tool stores its start. */
function start(session: Session, turn: Turn, call: OpenCall, known: Tool | undefined): Started | undefined {
  const context = { session, id: call.id, inTurn: true };
  const settle = (outcome: ToolResult | Suspension): undefined => {
    commit(session, turn, () => record(session, call, outcome));
  };
  if (isClientCall(session, call)) return void commit(session, turn, () => handToClient(session, call));
  const wasCutOff = stateOf(session, call) === "started";
  const checked = check(session, call, known);
  if ("parts" in checked) return settle(wasCutOff ? errorResult(CUT_OFF) : checked);
  const { tool, args, warnings } = checked;
  if (wasCutOff && "execute" in tool && !isRepeatable(tool, args)) return settle(errorResult(CUT_OFF));
  try {
    const hasStarted = commit(session, turn, () => {
      const outcome =
        checkApproval(context, tool.name, args) ?? ("apply" in tool ? tool.apply(args, context) : undefined);
      if (outcome) record(session, call, outcome, warnings);
      else setCallState(session, call, "started");
      return !outcome;
    });
    return hasStarted && "execute" in tool ? () => execute(session, turn, call, { tool, args, warnings }) : undefined;
  } catch (error) {
    return settle(thrownResult(error));
  }
}

/** Takes calls off `left` up to the next remote tool, or the next remote tools that may run together. */
function startNext(session: Session, turn: Turn, tools: Tool[], left: OpenCall[]): Started[] {
  const started: Started[] = [];
  for (let call = left[0]; call && isCurrent(session, turn); call = left[0]) {
    const meant = meantCall(call.part);
    const tool = tools.find(({ name }) => name === meant.name);
    const isParallel = tool !== undefined && "execute" in tool && tool.parallel === true;
    if (!isParallel && (started.length > 0 || waitingOn(session))) break;
    left.shift();
    const state = stateOf(session, call);
    const work = state === "pending" || state === "started" ? start(session, turn, call, tool) : undefined;
    if (work) started.push(work);
    if (work && !isParallel) break;
  }
  return started;
}

function waitingOn({ run }: Session): string | undefined {
  return run?.open?.calls.find((state) => typeof state === "object")?.waitingOn;
}

function pauseOrClose(session: Session): void {
  const awaited = waitingOn(session);
  if (awaited) pauseRun(session, awaited);
  else if (session.run?.open?.calls.every((state) => state === "done")) closeStep(session);
}

/** Runs the open step's tool calls, in order but for neighbours that may run together. */
export async function act(session: Session, turn: Turn, tools: Tool[]): Promise<void> {
  const left = openCalls(session);
  for (;;) {
    const started = session.db.group(() => {
      const next = startNext(session, turn, tools, left);
      if (next.length === 0) commit(session, turn, () => pauseOrClose(session));
      return next;
    });
    if (started.length === 0) return;
    await Promise.all(started.map((work) => work()));
  }
}
