import { setTimeout as sleep } from "node:timers/promises";
import { cut, fail, hang, say, spawn, startModel, use, YIELD } from "../support/index.ts";
import type { Call } from "../support/model-calls.ts";
import type { Reply, ToolUse } from "../support/replies.ts";
import { resultsIn } from "./account.ts";
import type { Ledger } from "./ledger.ts";
import { type Dice, ERASABLE, type Plan, rootOf, TENANTS } from "./plan.ts";

const ERROR_SHARE = 0.1;
/** Fewer than a run's attempts, so that every run that is not doomed must succeed. */
const ERRORS_A_STEP = 2;
const LONGEST_CALL_MS = 150;
const OUTAGES = [fail(500, "Internal error"), fail(529, "Overloaded"), cut("half a rep")];
/** A 429 narrows a lane. The first tenant gets none, so that its lane presses against its limit. */
const ERRORS = {
  [TENANTS[0]]: OUTAGES,
  [TENANTS[1]]: [...OUTAGES, fail(429, "Slow down", { "retry-after": "1" })],
};

export const modelKeyOf = (tenant: string): string => `model-key-of-${tenant}`;

/** A provider whose agents follow the plan, slowly and with errors, and which enters every call in the ledger. */
export async function startProvider(ledger: Ledger, plan: Plan, dice: Dice, appUrl: string) {
  /** The agents of a user who is to be erased put that user's text into all that they write. */
  const quote = (who: string) => (plan.kindOf(who) === "erasure" ? ` ${ERASABLE}${rootOf(who)}` : "");

  function toolUse(who: string): ToolUse {
    const tool = plan.toolOf(who);
    if (tool !== "exec") return [tool, { who, note: `Please.${quote(who)}` }];
    const seconds = dice(`command ${who}`).toFixed(2);
    return [tool, { command: `curl -sS ${appUrl}/commands/${who}; sleep ${seconds}; echo "${quote(who)}"` }];
  }

  function act({ who, heard, used }: Call): Reply {
    if (plan.toolOf(who) && used.length === 0) return use(toolUse(who));
    const children = plan.childrenOf(who);
    const done = resultsIn(heard).map((result) => result.child);
    if (children.every((child) => done.includes(child))) {
      // Such a root never ends, so its erasure always comes in mid-work.
      const isEndless = plan.kindOf(who) === "erasure" && who === rootOf(who);
      return isEndless ? hang() : say(ledger.of(who).signResult(who) + quote(who));
    }
    if (used.includes("sessions_spawn")) return use(YIELD);
    return use(...children.map((child) => spawn(`WHO_${child} SPAWN-${ledger.calls}${quote(who)}`, { label: child })));
  }

  return startModel(async (call, model) => {
    // The server would keep every call for a test to read.
    model.calls.length = 0;
    const { who } = call;
    const replies = call.turns.filter(({ role }) => role === "assistant").length;
    const step = `${who}/${replies}`;
    const attempt = ledger.of(who).attempt(step);
    let isAnswered = false;
    const seen = {
      who,
      tenant: call.headers.authorization.replace(`Bearer ${modelKeyOf("")}`, ""),
      // The reminder of active children quotes their tasks.
      heard: call.heard.replace(/ task=".*"$/gm, ""),
      whole: JSON.stringify(call.body.messages),
      replies,
      toolResult: call.results[0],
    };
    ledger.called(seen, () => !isAnswered && !call.aborted);
    await sleep(LONGEST_CALL_MS * dice(`time ${step} ${attempt}`));
    isAnswered = true;
    if (plan.isDoomed(who)) return fail(400, "Refused");
    const roll = attempt < ERRORS_A_STEP ? dice(`error ${step} ${attempt}`) / ERROR_SHARE : 1;
    const errors = ERRORS[plan.tenantOf(who)];
    return errors[Math.floor(roll * errors.length)] ?? act(call);
  }, 0);
}
