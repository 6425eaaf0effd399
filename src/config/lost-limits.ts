import { entriesOf, type Remark, type Table, valueAt } from "./document.ts";
import type { Budget, Config } from "./schema.ts";

// A wrong value under a new key cannot refuse a config: see `new-keys.ts`. To ignore a limit would lift it, so a limit
// that cannot be read allows nothing.

const NOTHING: Budget = { tokens: 0 };

/** `null` and `false` ask for no limit. */
function isAsked(written: unknown): boolean {
  return (written ?? false) !== false;
}

function isLost(written: unknown, loaded: Budget | undefined): boolean {
  return isAsked(written) && (!loaded || entriesOf(written).some(([key]) => !Object.hasOwn(loaded, key)));
}

/** Closes, in `config`, each such limit of the document, and says so. */
export function closeLostLimits(document: Table, config: Config): Remark[] {
  const remarks: Remark[] = [];
  const close = (key: string, effect: string) =>
    remarks.push({ path: [key], message: `cannot be applied as it is written, so ${effect} until it is corrected.` });
  if (isLost(document.monthlyBudget, config.monthlyBudget)) {
    config.monthlyBudget = NOTHING;
    close("monthlyBudget", "no model is called");
  }
  const ofUsers = (key: string): unknown => valueAt(document, ["users", key]);
  if ((isAsked(document.users) && !config.users) || isLost(ofUsers("dailyBudget"), config.users?.dailyBudget)) {
    // Without `fromChannels`, the senders of chats would be no users, and share the agent's files and budget.
    config.users = { ...config.users, dailyBudget: NOTHING, fromChannels: isAsked(ofUsers("fromChannels")) };
    close("users", "no end user can start work");
  }
  return remarks;
}
