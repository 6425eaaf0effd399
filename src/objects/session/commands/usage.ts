import { assertOpen } from "../control.ts";
import type { Session } from "../session.ts";
import type { Run } from "../state.ts";
import { formatUsage } from "../subagents/parent/event.ts";
import type { Command } from "./command.ts";
import { CLEARING } from "./settings.ts";

/** The line that `/usage` has put under each answer in a chat. */
export function usageFooter({ state }: Session, { usage }: Run): string {
  if (!state.usageFooter) return "";
  const cache = ` • cache read ${usage.cacheRead} / write ${usage.cacheWrite}`;
  return `\n\nUsage: ${state.usageFooter === "full" ? formatUsage(usage) + cache : formatUsage({ ...usage, usd: undefined })}`;
}

function summary({ state, lastRun }: Session): string {
  const isOfThisConversation = lastRun && state.usage.input > 0;
  return [
    `This conversation, without its sub-agents: ${formatUsage(state.usage)}`,
    ...(isOfThisConversation ? [`Its last run: ${formatUsage(lastRun.usage)}`] : []),
    `Under each answer: ${state.usageFooter ?? "off"}. Use \`/usage off|tokens|full\`.`,
  ].join("\n");
}

export const usageCommand: Command = {
  names: ["usage"],
  help: [["/usage [off|tokens|full]", "Show tokens and cost, now or under each answer"]],
  forTokens: true,
  run(session, rest) {
    const word = rest.toLowerCase();
    if (word === "" || word === "cost") return summary(session);
    const footer = word === "full" ? "full" : word === "tokens" || word === "on" ? "tokens" : undefined;
    if (!footer && word !== "off" && !CLEARING.includes(word)) return "Use `/usage`, or `/usage off|tokens|full`.";
    assertOpen(session);
    session.update({ usageFooter: footer });
    return `Answers in a chat now show ${footer === "full" ? "tokens and cost" : (footer ?? "no usage")}.`;
  },
};
