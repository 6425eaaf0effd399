import { createInterface } from "node:readline/promises";
import type { Approval } from "../api/approvals.ts";
import type { SessionRecord } from "../api/records.ts";
import { messageOf } from "../refusal.ts";
import type { Client } from "./client.ts";
import type { Conversation } from "./conversation.ts";
import { printable } from "./format.ts";

/** Gives a function that finds the calls for which the conversation's tree has begun to wait since it last looked. */
export function approvalFinder(
  client: Client,
  conversation: Pick<Conversation, "sessionKey">,
): () => Promise<Approval[]> {
  const seen = new Set<string>();
  const recordOf = (key: string): Promise<SessionRecord> => client.get(`/v1/sessions/${encodeURIComponent(key)}`);
  const find = async (): Promise<Approval[]> => {
    const pending = await client.list<Approval>("/v1/approvals", { state: "pending" });
    // An end user's session may have the same key as this one.
    const fresh = pending.filter(({ id, user }) => !seen.has(id) && user === undefined).reverse();
    if (fresh.length === 0) return [];
    const own = await recordOf(conversation.sessionKey);
    const trees = await Promise.all(fresh.map(({ sessionKey }) => recordOf(sessionKey)));
    for (const { id } of fresh) seen.add(id);
    return fresh.filter((_, index) => trees[index]?.key === own.key || trees[index]?.ancestors.includes(own.key));
  };
  // Only an admin's key may read approvals, and a failure to look must not cost the answer.
  return () => find().catch(() => []);
}

export function requestText({ id, tool, args }: Approval): string {
  return printable(`Approval ${id}: an agent asks to run ${tool} with ${args}`);
}

/** Asks the person at the terminal. Anything but a yes denies the call, and `signal` leaves it undecided. */
async function askPerson(client: Client, approval: Approval, signal: AbortSignal): Promise<void> {
  // Not as a terminal, so that Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const ended = new Promise<string>((resolve) => lines.once("close", () => resolve("")));
  const typed = await Promise.race([lines.question("Approve? [y/N] ", { signal }), ended]).catch(() => undefined);
  lines.close();
  if (typed !== undefined) await decide(client, approval, /^y(es)?$/i.test(typed.trim()) ? "approve" : "deny");
}

/** Asks at the terminal. Without one, a call is left to others if the service is shared, and else denied. */
export async function answerApproval(
  client: Client,
  approval: Approval,
  signal: AbortSignal,
  isShared: boolean,
): Promise<void> {
  if (process.stdin.isTTY && !process.stdin.readableEnded) return askPerson(client, approval, signal);
  if (isShared) return console.error(`It waits for the console, or for /approve ${approval.id} in covey chat.`);
  console.error("There is no terminal to ask at, so it is denied.");
  return decide(client, approval, "deny");
}

/** Somebody else may have decided first. */
async function decide(client: Client, { id }: Approval, decision: "approve" | "deny"): Promise<void> {
  await client.post(`/v1/approvals/${id}`, { decision }).catch((error) => console.error(printable(messageOf(error))));
}
