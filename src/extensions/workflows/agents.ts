import type { z } from "zod";
import { sessionAddress } from "../../actor/address.ts";
import { forgetSender } from "../../actor/receive.ts";
import { addUsage, NO_USAGE } from "../../api/entries.ts";
import type { Outcome } from "../../api/records.ts";
import { findAgent, unknownAgentMessage } from "../../config/agents.ts";
import type { Budget } from "../../config/schema.ts";
import { limits } from "../../limits/index.ts";
import type { Session } from "../../objects/session/session.ts";
import { UNITS } from "../../objects/session/subagents/amounts.ts";
import { budgetLeft, isOutOfBudget } from "../../objects/session/subagents/budget.ts";
import { depthOf } from "../../objects/session/subagents/child/start.ts";
import { spawn } from "../../objects/session/subagents/parent/spawn.ts";
import type { Announce } from "../../objects/session/subagents/protocol.ts";
import { checkArguments } from "../../objects/session/tools/arguments.ts";
import { Refusal } from "../../refusal.ts";
import { concurrencyOf, noteUserCap, whyNoAgents, whyOperatorCaps } from "./bounds.ts";
import { swarmSettings } from "./config.ts";
import { type Result, record } from "./journal.ts";
import { countAgent, countUsage, enterPhase, logOnce, noteFailure, progressOf } from "./progress.ts";
import { agentSchema } from "./protocol.ts";
import { type QueuedCall, readCall, takeCall } from "./queue.ts";
import { flowOf, orderOf, type Ticket, updateFlow } from "./state.ts";

type AgentArgs = z.infer<typeof agentSchema>;

/** Swarm's words for an outcome. */
export const STATUSES: Record<Outcome, string> = {
  success: "done",
  error: "failed",
  unknown: "failed",
  timeout: "timeout",
  killed: "killed",
};

/** One agent that the budget cannot cover may just be a large one. After this many in a row, it counts as spent. */
const STARVED_AGENTS = 3;
const SPENT = "The workflow's budget is spent: what is left does not cover another agent.";

/** What is blank or has another name must not hide a default, or be hidden by one. */
function given({ schema, ...args }: Record<string, unknown> = {}): Record<string, unknown> {
  const named = { ...args, outputSchema: args.outputSchema || schema };
  return Object.fromEntries(Object.entries(named).filter(([, value]) => (value ?? "") !== ""));
}

function checkedArgs(session: Session, call: QueuedCall): AgentArgs | string {
  const { defaults, isBatch } = orderOf(session);
  const name = isBatch ? "an item" : "agents.run";
  const checker = { name, parameters: agentSchema, verbatim: ["outputSchema"] };
  const checked = checkArguments(checker, { ...given(defaults), ...given(call.args) });
  if ("error" in checked) return checked.error;
  for (const warning of checked.warnings) logOnce(session, warning);
  return checked.args as AgentArgs;
}

function labelOf({ id, args }: QueuedCall): string {
  return String(id ?? args.label ?? args.task ?? "");
}

function fail(session: Session, call: QueuedCall, from: "queued" | "running", result: Result): void {
  record(session, call, result);
  countAgent(session, call.phase, from, "failed");
  noteFailure(session, labelOf(call), result.error?.message ?? "", result.runId);
}

function freeSlots(session: Session): number {
  const { sharers = Infinity } = flowOf(session);
  return Math.min(concurrencyOf(session), sharers) - progressOf(session).running;
}

/**
 * The part of the workflow's budget that the next agent gets: what is left, split between those that could start now.
 * A script that waits for more than agents may ask for another before any gives its share back, so one is kept for that.
 */
function shareOf(session: Session, asked: Budget = {}): { budget?: Budget; sharers?: number } {
  const left = budgetLeft(session);
  if (!left) return { budget: asked };
  const { queued, running } = progressOf(session);
  const { calls, seen } = flowOf(session);
  const mayAskForMore = !orderOf(session).isBatch && calls - seen > queued + running;
  const ways = Math.min(freeSlots(session), queued + Number(mayAskForMore));
  const budget = { ...asked };
  let isAsAsked = true;
  for (const unit of UNITS.filter((it) => left[it] !== undefined)) {
    const [free, wanted = Infinity] = [left[unit] as number, asked[unit]];
    const share = unit === "tokens" ? Math.floor(free / ways) : free / ways;
    budget[unit] = wanted <= free ? wanted : share;
    isAsAsked &&= wanted <= free;
  }
  return { budget, sharers: isAsAsked ? undefined : ways + running };
}

function narrowSplit(session: Session, sharers: number): void {
  updateFlow(session, { sharers: Math.min(Math.floor(sharers / 2), flowOf(session).sharers ?? Infinity) });
}

function queueAgain(session: Session, ticket: Ticket): void {
  updateFlow(session, { again: [...flowOf(session).again, ticket] });
}

/** Makes the agent's session, or gives the reason why it cannot start. */
function start(session: Session, call: QueuedCall, ticket: Ticket): string | undefined {
  const { config, state } = session;
  const { byKey, isBatch } = orderOf(session);
  const args =
    whyNoAgents(session) ?? ((flowOf(session).starved ?? 0) >= STARVED_AGENTS ? SPENT : checkedArgs(session, call));
  if (typeof args === "string") return args;
  const agentId = args.agentId ?? ((!isBatch && swarmSettings(config, state.agentId).defaultAgentId) || undefined);
  if (agentId && args.runtime !== "acp" && !findAgent(config, agentId)) return unknownAgentMessage(config, agentId);
  const capped = whyOperatorCaps(session, { ...args, agentId });
  if (capped) return capped;
  const { budget, sharers } = shareOf(session, args.budget);
  if (sharers && UNITS.some((unit) => (budget?.[unit] ?? 1) <= 0)) {
    if (sharers === 1) return SPENT;
    narrowSplit(session, sharers);
    queueAgain(session, ticket);
    return undefined;
  }
  try {
    const isLeaf = depthOf(session) + 1 >= config.agents.defaults.subagents.maxSpawnDepth;
    const label = args.label ?? (call.id === undefined ? undefined : String(call.id));
    const options = {
      inTurn: true,
      collected: true,
      detached: byKey,
      extras: { ticket: { ...ticket, sharers, isLeaf } },
    };
    const { warning } = spawn(session, { ...args, agentId, label, budget }, options);
    if (warning) logOnce(session, warning);
  } catch (error) {
    // A spawn refuses before it stores anything.
    if (error instanceof Refusal) return error.message;
    throw error;
  }
  if (args.phase && call.phase) enterPhase(session, call.phase);
  countAgent(session, call.phase, "queued", "running");
  return undefined;
}

export function canStartAgent(session: Session): boolean {
  const { again, queues } = flowOf(session);
  return again.length + queues.agents.waiting > 0 && freeSlots(session) > 0;
}

/** Starts queued agents while there are free slots. Refusals take no slot, so it stops after a page of calls. */
export function startAgents(session: Session): void {
  for (let count = 0; count < limits.pageRows && canStartAgent(session); count++) {
    const [repeated, ...again] = flowOf(session).again;
    if (repeated) updateFlow(session, { again });
    const call = repeated ? readCall(session, "agents", repeated.call) : (takeCall(session, "agents") as QueuedCall);
    const message = start(session, call, repeated ?? { call: call.n, failures: 0 });
    if (message !== undefined)
      fail(session, call, "queued", { outcome: "error", error: { name: "Error", message }, usage: repeated?.usage });
  }
}

/** The attempt that is to follow one which failed, if any is. */
function nextAttempt(session: Session, call: QueuedCall, ticket: Ticket, { progress }: Announce): Ticket | undefined {
  if (!session.run || progress.outcome === "killed") return undefined;
  // It is not the agent's fault that its share was too small, so that costs it no retry.
  if (ticket.sharers && isOutOfBudget(progress.lastError)) {
    if (ticket.sharers > 1) {
      narrowSplit(session, ticket.sharers);
      return ticket;
    }
    updateFlow(session, { sharers: undefined, starved: (flowOf(session).starved ?? 0) + 1 });
    return undefined;
  }
  const args = checkedArgs(session, call);
  const retries = typeof args === "string" ? 0 : (args.retries ?? 0);
  return ticket.failures < retries ? { ...ticket, failures: ticket.failures + 1 } : undefined;
}

/**
 * A leaf sends only its progress and its result, which its record takes once. So the mailbox need not remember it,
 * once it has been acknowledged: that is so by the time that the next one ends.
 */
export function forgetEarlierLeaf(session: Session, sessionKey: string): void {
  const { lastLeaf } = flowOf(session);
  if (lastLeaf) forgetSender(session, sessionAddress(lastLeaf));
  updateFlow(session, { lastLeaf: sessionKey });
}

/** Puts an agent's result into the journal, or the agent back into the queue. */
export function takeAgentResult(session: Session, ticket: Ticket, announce: Announce): void {
  const { runId, progress, result, extras } = announce;
  const { outcome = "unknown" } = progress;
  const call = readCall(session, "agents", ticket.call);
  const usage = addUsage(ticket.usage ?? NO_USAGE, progress.usage);
  countUsage(session, progress.usage);
  if (outcome === "success") {
    updateFlow(session, { starved: undefined });
    record(session, call, {
      outcome,
      runId,
      usage,
      ...("value" in extras ? { value: extras.value } : { text: result }),
    });
    return countAgent(session, call.phase, "running", "succeeded");
  }
  noteUserCap(session, progress.lastError);
  const next = nextAttempt(session, call, ticket, announce);
  if (next) {
    queueAgain(session, { ...next, usage });
    return countAgent(session, call.phase, "running", "queued");
  }
  const error = { name: "SwarmAgentError", message: result, runId, status: STATUSES[outcome] };
  fail(session, call, "running", { outcome, runId, usage, error });
}
