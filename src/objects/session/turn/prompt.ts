import { findAgent, subagentSettings } from "../../../config/agents.ts";
import { BOOTSTRAP_FILES } from "../../../config/schema.ts";
import { promptReminder, promptSection } from "../hooks.ts";
import { mainKey } from "../keys.ts";
import type { Session } from "../session.ts";
import { activeSubagents, delegationPrompt, subagentPrompt } from "../subagents/prompt.ts";
import { typedResultPrompt } from "../subagents/typed-results.ts";
import { promptFilesOf } from "./prompt-files.ts";

export function promptFiles({ state, config, run }: Session): readonly string[] {
  if (run?.extras.withoutPromptFiles) return [];
  if (state.role !== "main") return subagentSettings(config, state.agentId).bootstrapFiles ?? BOOTSTRAP_FILES;
  // All of a user's conversations are as private as the main one.
  return state.user !== undefined || state.key === mainKey(state.agentId)
    ? [...BOOTSTRAP_FILES, "MEMORY.md"]
    : BOOTSTRAP_FILES;
}

/** It names no time and no session, so that all sessions of an agent share a cached prefix. */
export function systemPrompt(session: Session, tools: ReadonlySet<string>): string {
  const { agentId } = session.state;
  const files = promptFilesOf(session);
  return [
    `You are the agent "${findAgent(session.config, agentId)?.name ?? agentId}".`,
    typedResultPrompt(session),
    subagentPrompt(session),
    delegationPrompt(session, tools),
    ...session.emit(promptSection, { tools }),
    ...promptFiles(session).map((name) => files[name]?.trim() && `# ${name}\n${files[name].trim()}`),
    session.run?.instructions,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function reminder(session: Session, tools: ReadonlySet<string>): string | undefined {
  return (
    [activeSubagents(session, tools), ...session.emit(promptReminder, undefined)].filter(Boolean).join("\n\n") ||
    undefined
  );
}
