import { defineCell } from "../../../actor/db.ts";
import type { TaskSpawn } from "../../../api/records.ts";
import { subagentSettings } from "../../../config/agents.ts";
import type { Budget } from "../../../config/schema.ts";
import { limits } from "../../../limits/index.ts";
import { resolveModel } from "../../../models/catalog.ts";
import type { ModelReply } from "../../../models/types.ts";
import { priceFor } from "../../../models/usage.ts";
import { Refusal } from "../../../refusal.ts";
import { pauseRun } from "../lifecycle.ts";
import type { Session } from "../session.ts";
import type { Ending } from "../state.ts";
import type { ModelPlan } from "../turn/think.ts";
import { type Amount, add, describeBudget, NOTHING, UNITS, worstCase } from "./amounts.ts";
import { countIn } from "./parent/records.ts";
import type { Announce, Child } from "./protocol.ts";

export interface BudgetGrant {
  limit: Budget;
  /** It came out of a parent's budget, which gets back what is left. */
  returns: boolean;
}

interface Account extends BudgetGrant {
  /** Calls made, the worst case of calls under way or cut off, and what children hold. */
  spent: Amount;
  /** The worst case of its latest call, with little output: the measure of what a next one needs. */
  nextCall: Amount;
}

const accountCell = defineCell<Account>("budget");
const reservations = new WeakMap<ModelPlan, Amount>();

export function charge(session: Session, amount: Amount, sign: 1 | -1 = 1): void {
  const account = session.db.get(accountCell);
  if (account) session.db.set(accountCell, { ...account, spent: add(account.spent, amount, sign) });
}

function leftIn({ limit, spent }: Account): Amount {
  return { tokens: (limit.tokens ?? Infinity) - spent.tokens, usd: (limit.usd ?? Infinity) - spent.usd };
}

/** What the session has left to spend or to give, in the units that its budget limits. */
export function budgetLeft(session: Session): Budget | undefined {
  const account = session.db.get(accountCell);
  return (
    account &&
    Object.fromEntries(UNITS.flatMap((unit) => (unit in account.limit ? [[unit, leftIn(account)[unit]]] : [])))
  );
}

/** Whether a run's error says that it ran out of its budget. */
export function isOutOfBudget(error: string | undefined): boolean {
  return /^The budget (of .+ )?is spent: /.test(error ?? "");
}

/** Stores the call's worst case as spent before it is sent, so that one which is cut off has been paid for. */
export function reserveCall(session: Session, plan: ModelPlan): Ending | undefined {
  const account = session.db.get(accountCell);
  if (!account) return undefined;
  const inputTokens = plan.mostInputTokens();
  const model = { ...plan.model, cost: priceFor(plan.model, inputTokens) };
  if (account.limit.usd !== undefined && !model.cost) {
    return { outcome: "error", partial: true, error: `The run has a dollar budget, and ${model.ref} has no price.` };
  }
  const least = Math.min(limits.budgetOutputTokens, plan.maxOutputTokens);
  const nextCall = worstCase(model, inputTokens, least);
  const children = countIn(session, "active");
  const kept = children > 0 ? add(nextCall, worstCase(model, children * limits.budgetResultTokens, 0)) : NOTHING;
  const forOutput = add(add(leftIn(account), kept, -1), worstCase(model, inputTokens, 0), -1);
  const usdPerToken = worstCase(model, 0, 1).usd;
  const affordable =
    forOutput.usd < 0
      ? 0
      : Math.floor(Math.min(forOutput.tokens, usdPerToken ? forOutput.usd / usdPerToken : Infinity));
  if (affordable >= least) {
    plan.maxOutputTokens = Math.min(plan.maxOutputTokens, affordable);
    const worst = worstCase(model, inputTokens, plan.maxOutputTokens);
    reservations.set(plan, worst);
    session.db.set(accountCell, { ...account, spent: add(account.spent, worst), nextCall });
  } else if (children > 0) {
    // Its children will give back what they do not use.
    pauseRun(session, "children");
  } else {
    const error = `The budget of ${describeBudget(account.limit)} is spent: what is left does not cover another model call.`;
    return { outcome: "error", partial: true, error };
  }
  return undefined;
}

/** Spawns of the open step that have not been made yet, this one included. */
function spawnsToCome({ run }: Session): number {
  return (
    run?.open?.names.filter((name, index) => name === "sessions_spawn" && run.open?.calls[index] !== "done").length || 1
  );
}

/** Without a figure of its own, a child shares equally with its siblings of this step and with its parent. */
function carveOut(session: Session, account: Account, asked: Budget, ceiling: Budget): Budget {
  const reading = limits.budgetResultTokens * (countIn(session, "active") + spawnsToCome(session));
  const kept = add(account.nextCall, account.nextCall, reading / Math.max(account.nextCall.tokens, 1));
  const free = add(leftIn(account), kept, -1);
  const limit = { ...ceiling };
  for (const unit of UNITS.filter((it) => account.limit[it] !== undefined)) {
    const share = free[unit] / (spawnsToCome(session) + 1);
    const amount = Math.min(asked[unit] ?? (unit === "tokens" ? Math.floor(share) : share), ceiling[unit] ?? Infinity);
    if (amount <= 0 || amount > free[unit]) {
      const left = describeBudget({ [unit]: Math.max(0, unit === "tokens" ? Math.floor(free[unit]) : free[unit]) });
      throw new Refusal(
        403,
        "forbidden",
        `Your budget has ${left} left to give. Ask for less, or do the work yourself.`,
      );
    }
    limit[unit] = amount;
  }
  return limit;
}

/** The child's budget, if one applies, and what it takes out of its requester's. It throws a `Refusal`. */
export function planBudget(
  session: Session,
  asked: Budget,
  { runtime, models, mode }: { runtime: TaskSpawn["runtime"]; models: string[]; mode: Child["mode"] },
): { budget?: BudgetGrant; reserved?: Amount } {
  const configured = subagentSettings(session.config, session.state.agentId).budget ?? {};
  const account = session.db.get(accountCell);
  const ceiling: Budget = {};
  for (const unit of UNITS) {
    const lowest = Math.min(asked[unit] ?? Infinity, configured[unit] ?? Infinity);
    if (lowest < Infinity) ceiling[unit] = lowest;
  }
  const limit = account ? carveOut(session, account, asked, ceiling) : ceiling;
  if (UNITS.every((unit) => limit[unit] === undefined)) return {};
  if (runtime === "acp") {
    throw new Refusal(403, "forbidden", "A budget applies to this spawn, and Covey cannot hold an ACP harness to one.");
  }
  const unpriced = models.find((ref) => !resolveModel(session.tenant, ref)?.cost);
  if (limit.usd !== undefined && unpriced) {
    throw new Refusal(
      400,
      "unpriced_model",
      `A dollar budget needs a price, and ${unpriced} has none. Set its cost, or use budget.tokens.`,
    );
  }
  // A child that stays for follow-ups keeps all of it.
  const budget = { limit, returns: account !== undefined && mode === "run" };
  return { budget, reserved: account && { ...NOTHING, ...limit } };
}

export function openBudget(session: Session, grant: BudgetGrant | undefined): void {
  if (grant) session.db.set(accountCell, { ...grant, spent: NOTHING, nextCall: NOTHING });
}

/** Replaces a call's worst case by its true cost. A call that was cut off never gets here. */
export function chargeCall(session: Session, plan: ModelPlan, reply: ModelReply): void {
  const worst = reservations.get(plan);
  if (!worst || (!reply.ok && !reply.unbilled)) return;
  charge(session, worst, -1);
  if (reply.ok) charge(session, { tokens: reply.usage.input + reply.usage.output, usd: reply.usage.usd ?? 0 });
}

/** In a child whose budget goes back to its requester: gives what it spent, and leaves it nothing more. */
export function closeBudget(session: Session): Amount | undefined {
  const account = session.db.get(accountCell);
  if (!account?.returns) return undefined;
  const limit = Object.fromEntries(
    UNITS.flatMap((unit) => (unit in account.limit ? [[unit, account.spent[unit]]] : [])),
  );
  session.db.set(accountCell, { ...account, limit });
  return account.spent;
}

/** In the requester. A child that died without an account of its spending has spent all of it. */
export function refundBudget(session: Session, { extras: { reserved } }: Child, { extras: { spent } }: Announce): void {
  if (reserved && spent) charge(session, add(spent, reserved, -1));
}
