import { sessionAddress, TENANT } from "../../../actor/address.ts";
import { namesSender } from "../../../policy/senders.ts";
import { Refusal } from "../../../refusal.ts";
import { findApproval } from "../../tenant/approvals.ts";
import type { Session } from "../session.ts";
import { decideApproval } from "../tools/approvals.ts";
import { type Command, type CommandInput, typedBy } from "./command.ts";
import { firstWord } from "./parse.ts";

/** The name of the person, if they may decide. */
function approver({ config, user }: Session, { sender, route }: CommandInput): string {
  if ("scope" in sender) {
    if (sender.scope === "admin") return "api";
    throw new Refusal(403, "forbidden", "Deciding an approval needs a key with the scope admin.");
  }
  const { approvers } = config.approvals;
  const listed = approvers && [...(approvers[sender.channel] ?? []), ...(approvers["*"] ?? [])];
  // An end user is alone in their chat, so the default would have them approve their own calls.
  if (route && (listed ? namesSender(listed, sender) : !user)) return `${sender.channel}:${sender.id}`;
  throw new Refusal(403, "forbidden", "You are not among approvals.approvers.");
}

async function decide(session: Session, rest: string, input: CommandInput, approve: boolean): Promise<string> {
  const by = approver(session, input);
  const [typed, more] = firstWord(rest.toLowerCase());
  // OpenClaw's form is `/approve <id> allow-once|deny`, and a word after the id must never approve by mistake.
  const isKnownForm = !approve || ["", "allow", "allow-once", "deny"].includes(more);
  if (!typed || !isKnownForm) return "Use /approve <id> or /deny <id>.";
  const { id, sessionKey } = await session.ask(TENANT, findApproval, { id: typed });
  const route = "scope" in input.sender ? undefined : input.route;
  const decision = { id, approve: approve && more !== "deny", by, route, caller: typedBy(input) };
  const { state, tool } = await session.ask(sessionAddress(sessionKey), decideApproval, decision);
  return `${state === "approved" ? "Approved" : "Denied"}: ${tool} (${id}).`;
}

export const approveCommand: Command = {
  names: ["approve"],
  help: [["/approve <id>", "Let a waiting tool call go ahead"]],
  run: (session, rest, input) => decide(session, rest, input, true),
};

export const denyCommand: Command = {
  names: ["deny"],
  help: [["/deny <id>", "Refuse it"]],
  run: (session, rest, input) => decide(session, rest, input, false),
};
