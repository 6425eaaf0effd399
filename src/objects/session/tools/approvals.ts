import { TENANT } from "../../../actor/address.ts";
import { audit } from "../../../actor/audit.ts";
import { type Cell, defineCell } from "../../../actor/db.ts";
import { defineCall, defineTimer, type Handlers } from "../../../actor/handlers.ts";
import type { Approval } from "../../../api/approvals.ts";
import type { Caller } from "../../../api/audit.ts";
import { isInChat, type Route } from "../../../api/route.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { limits } from "../../../limits/index.ts";
import { needsApproval } from "../../../policy/decide.ts";
import { Refusal } from "../../../refusal.ts";
import { approvalChanged, approvalListed } from "../../tenant/approvals.ts";
import type { Session } from "../session.ts";
import type { Run } from "../state.ts";
import { finishToolCall, retryToolCall } from "../turn/suspended.ts";
import { errorResult, type Suspension, type ToolCall, type ToolResult } from "./tool.ts";

interface Held extends Approval {
  callId: string;
  route?: Route;
}

export interface Decision {
  id: string;
  approve: boolean;
  by: string;
  /** For the audit log, which also names the key behind a command. */
  caller?: Caller;
  /** For a decision from a chat, which must be the one that was asked. */
  route?: Route;
}

export const decideApproval = defineCall<Decision, Approval>("approval.decide");

/** The approvals' ids by tool call, until the call is made or refused. */
const heldCalls = defineCell<Record<string, string>>("approvals");
const heldCell = (id: string): Cell<Held> => defineCell(`approval/${id}`);
const expiry = defineTimer("approval.expiry");
const WAIT: Suspension = { waitingOn: "approval" };
/** What takes the place of a request's buttons in the chat. */
const OUTCOMES = {
  approved: "Approved.",
  denied: "Denied.",
  expired: "Nobody answered in time, so it was not run.",
  cancelled: "Its run has ended, so it was not run.",
};

function report(session: Session, { callId, route, ...approval }: Held): Approval {
  session.send(TENANT, approvalChanged, approval);
  session.log("info", `approval.${approval.state}`, {
    approvalId: approval.id,
    tool: approval.tool,
    by: approval.decidedBy,
  });
  return approval;
}

function forget(session: Session, { id, callId }: Held): void {
  const { [callId]: _, ...others } = session.db.get(heldCalls) ?? {};
  session.db.set(heldCalls, Object.keys(others).length > 0 ? others : undefined);
  session.db.set(heldCell(id), undefined);
}

function hold(session: Session, run: Run, callId: string, tool: string, input: unknown): ToolResult | Suspension {
  // Characters that draw nothing, or turn the text around, are shown as their escapes.
  const visible = (char: string): string =>
    char.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const args = hideSecrets(JSON.stringify(input, null, 2), session.tenant).replace(/\p{Cf}/gu, visible);
  if (args.length > limits.approvalArgumentChars) {
    return errorResult(
      `A person must approve ${tool}, and can be shown ${limits.approvalArgumentChars} characters. Make smaller calls.`,
    );
  }
  const createdAt = session.host.now();
  const held: Held = {
    id: session.host.uuid().replaceAll("-", "").slice(-12),
    sessionKey: session.key,
    user: session.user?.id,
    runId: run.id,
    rootRunId: run.rootRunId,
    tool,
    args,
    state: "pending",
    createdAt,
    expiresAt: createdAt + session.config.approvals.timeoutSeconds * 1000,
    callId,
    route: session.state.originRoute ?? run.route,
  };
  session.db.set(heldCell(held.id), held);
  session.db.set(heldCalls, { ...session.db.get(heldCalls), [callId]: held.id });
  session.timers.set(expiry, held.expiresAt, held.id);
  report(session, held);
  return WAIT;
}

function conclude(session: Session, pending: Held, state: keyof typeof OUTCOMES, decidedBy?: string): Approval {
  const held = { ...pending, state, decidedBy };
  session.timers.clear(expiry, held.id);
  if (state === "approved") {
    session.db.set(heldCell(held.id), held);
    retryToolCall(session, held.callId);
  } else {
    forget(session, held);
    const why = state === "denied" ? "A person denied this call" : "Nobody approved this call in time";
    if (state !== "cancelled")
      finishToolCall(
        session,
        held.callId,
        errorResult(`${why}, so it was not made. Do not try it again.`, "forbidden"),
      );
  }
  if (held.route) {
    const text = `${requestText(session, held)}\n${OUTCOMES[state]}`;
    session.chat?.post(session, held.route, { text, editKey: `approval/${held.id}` });
  }
  return report(session, held);
}

function requestText(session: Session, { tool, args }: Held): string {
  const fence = "`".repeat(Math.max(2, ...(args.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const who = `The agent ${session.state.agentId}${session.state.role === "main" ? "" : ", as a sub-agent,"}`;
  return `${who} asks to run \`${tool}\` with:\n${fence}json\n${args}\n${fence}`;
}

function decide(session: Session, { id, approve, by, caller, route }: Decision): Approval {
  const held = session.db.get(heldCell(id));
  if (held?.state !== "pending" || held.expiresAt <= session.host.now()) {
    throw new Refusal(409, "already_decided", `The approval ${id} is no longer open.`);
  }
  if (route && !isInChat(held.route, route)) {
    throw new Refusal(403, "forbidden", `The approval ${id} was not asked for in this chat.`);
  }
  const state = approve ? "approved" : "denied";
  audit(session, caller ?? by, `approval.${state}`, id, { tool: held.tool, runId: held.runId });
  return conclude(session, held, state, by);
}

/** Runs in the transaction before a tool does. It answers in the tool's place, unless the call may go ahead. */
export function checkApproval(call: ToolCall, name: string, args: unknown): ToolResult | Suspension | undefined {
  const { session } = call;
  const id = call.inTurn ? session.db.get(heldCalls)?.[call.id] : undefined;
  const held = id === undefined ? undefined : session.db.get(heldCell(id));
  if (held) {
    if (held.state !== "approved") return WAIT;
    // It is used up in the transaction that starts the call.
    forget(session, held);
    return undefined;
  }
  if (!needsApproval(session.config, session.state.agentId, name)) return undefined;
  if (call.inTurn && session.run) return hold(session, session.run, call.id, name, args);
  return errorResult(`${name} needs a person's approval, which only an agent's turn can wait for.`, "forbidden");
}

export function cancelApprovals(session: Session): void {
  for (const id of Object.values(session.db.get(heldCalls) ?? {})) {
    const held = session.db.get(heldCell(id)) as Held;
    if (held.state === "pending") conclude(session, held, "cancelled");
    else forget(session, held);
  }
}

export const approvals: Handlers<Session> = [
  approvalListed.handle((session: Session, { id }) => {
    const held = session.db.get(heldCell(id));
    if (held?.state !== "pending") return;
    const text = `${requestText(session, held)}\nAnswer \`/approve ${id}\` or \`/deny ${id}\`.`;
    const buttons = [
      { label: "Approve", command: `/approve ${id}` },
      { label: "Deny", command: `/deny ${id}` },
    ];
    const isDecidedElsewhere = session.user && !session.config.approvals.approvers;
    const post = isDecidedElsewhere
      ? { text: `${requestText(session, held)}\nIt waits for approval.` }
      : { text, buttons };
    if (held.route) session.chat?.post(session, held.route, { ...post, editKey: `approval/${id}` });
    session.broadcast({ type: "notice", text });
  }),

  decideApproval.handle(async (session: Session, decision) => {
    const approval = session.db.transact(() => decide(session, decision));
    await session.sender.drained(TENANT);
    return approval;
  }),

  expiry.handle((session: Session, id) => {
    const held = session.db.get(heldCell(id));
    if (held?.state === "pending") conclude(session, held, "expired");
  }),
];
