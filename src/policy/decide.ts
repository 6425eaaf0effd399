import { findAgent } from "../config/agents.ts";
import { execAccess } from "../config/exec-access.ts";
import type { AgentConfig, AllowDeny, Config } from "../config/schema.ts";
import { canonicalName, MEMORY_TOOLS, matchesTool } from "../text/tool-names.ts";
import { HTTP_DENY, PROFILES, ROLE_DENY, SANDBOX_ALLOW, SANDBOX_DENY, SUBAGENT_OPT_IN } from "./defaults.ts";

/** The session that wants a tool. */
export interface Subject {
  agentId: string;
  role: "main" | "orchestrator" | "leaf";
  sandboxed: boolean;
  provider: string;
  /** The model's id at its provider. */
  model: string;
  /** The lists of the channel or group that the session belongs to. */
  chat?: AllowDeny[] | undefined;
  /** The `tools` of this spawn and of those above it. */
  narrowed?: AllowDeny[] | undefined;
}

export type Decision = { allowed: true } | { allowed: false; stage: string; reason: string };

type Tools = NonNullable<AgentConfig["tools"]>;
type Policy = NonNullable<Tools["byProvider"]>[string];

interface Question {
  config: Config;
  tenant: Config["tools"];
  agent: Tools | undefined;
  subject: Subject;
  tool: string;
  /** The names under which a deny list removes it. */
  names: string[];
}

/** Says why it removes the tool, if it does. */
type Stage = (question: Question) => string | undefined;

const STAGES: [name: string, stage: Stage][] = [
  ["profile", ({ tenant, agent, tool }) => outsideProfile(agent, tenant, tool)],
  ["provider", byProvider],
  ["tenant", (question) => byLists(question.tenant, "tools", question)],
  ["agent", (question) => byLists(question.agent, "the agent's tools", question)],
  ["exec", byExecAccess],
  ["chat", (question) => byEach(question.subject.chat, "this chat's tools", question)],
  ["sandbox", bySandbox],
  ["subagent", byRole],
  ["spawn", (question) => byEach(question.subject.narrowed, "the spawn's tools", question)],
];

/** Whether a session may use a tool and, if not, the first stage that removed it. */
export function decide(config: Config, subject: Subject, toolName: string): Decision {
  const agent = findAgent(config, subject.agentId)?.tools;
  const tool = canonicalName(toolName);
  const question = { config, tenant: config.tools, agent, subject, tool, names: restrictedAs(config, agent, tool) };
  for (const [stage, objection] of STAGES) {
    const reason = objection(question);
    if (reason) return { allowed: false, stage, reason };
  }
  return { allowed: true };
}

/** Whether `POST /tools/invoke` withholds a tool, whatever the session's own policy says. */
export function httpDenied(config: Config, toolName: string): boolean {
  const { allow, deny } = config.gateway.tools ?? {};
  if (firstListed(deny, restrictedAs(config, undefined, toolName))) return true;
  return matchesTool(HTTP_DENY, toolName) && !matchesTool(allow, toolName);
}

/** As in OpenClaw, allowing `write` allows `apply_patch`, while denying it does not deny that. */
function grants(patterns: readonly string[] | undefined, tool: string): boolean {
  return matchesTool(patterns, tool) || (tool === "apply_patch" && matchesTool(patterns, "write"));
}

/**
 * The names whose restrictions hold for a tool. Whoever keeps transcripts or files from being read does not want them
 * searched either. An agent can still have its notes without `read`, through `alsoAllow`.
 */
function restrictedAs(config: Config, agent: Tools | undefined, tool: string): string[] {
  if (tool === "sessions_search") return [tool, "sessions_history"];
  const readsNotes = matchesTool(MEMORY_TOOLS, tool) && !grants(agent?.alsoAllow ?? config.tools.alsoAllow, tool);
  return readsNotes ? [tool, "read"] : [tool];
}

function firstListed(patterns: readonly string[] | undefined, names: string[]): string | undefined {
  return names.find((name) => matchesTool(patterns, name));
}

function byLists(lists: AllowDeny | undefined, key: string, { tool, names }: Question): string | undefined {
  const denied = firstListed(lists?.deny, names);
  if (denied) return `${denied} is in ${key}.deny`;
  if (lists?.allow?.length && !grants(lists.allow, tool)) return `${tool} is not in ${key}.allow`;
  return undefined;
}

function byEach(all: AllowDeny[] | undefined, key: string, question: Question): string | undefined {
  return all?.map((lists) => byLists(lists, key, question)).find(Boolean);
}

function outsideProfile(own: Policy | undefined, shared: Policy | undefined, tool: string): string | undefined {
  const profile = own?.profile ?? shared?.profile ?? "full";
  if (matchesTool(PROFILES[profile], tool) || grants(own?.alsoAllow ?? shared?.alsoAllow, tool)) return undefined;
  return `${tool} is neither in the profile "${profile}" nor in alsoAllow`;
}

function byProvider(question: Question): string | undefined {
  const shared = providerPolicy(question.tenant, question);
  const own = providerPolicy(question.agent, question);
  return (
    outsideProfile(own, shared, question.tool) ??
    byLists(shared, `tools.byProvider.${shared?.key}`, question) ??
    byLists(own, `the agent's tools.byProvider.${own?.key}`, question)
  );
}

/** A model's own entry replaces its provider's, unless the provider's denies the tool. */
function providerPolicy(
  tools: Tools | undefined,
  { subject, names }: Question,
): (Policy & { key: string }) | undefined {
  if (!tools?.byProvider) return undefined;
  const entries = Object.entries(tools.byProvider);
  const named = (name: string) => entries.find(([key]) => key.toLowerCase() === name.toLowerCase());
  const general = named(subject.provider);
  const entry = firstListed(general?.[1].deny, names)
    ? general
    : (named(`${subject.provider}/${subject.model}`) ?? general);
  return entry && { key: entry[0], ...entry[1] };
}

function byExecAccess({ config, subject, tool }: Question): string | undefined {
  const access = tool === "exec" || tool === "process" ? execAccess(config, subject.agentId) : "full";
  return access === "full" || access === "ask" ? undefined : `tools.exec is set to ${access}`;
}

function bySandbox({ tenant, agent, subject, tool, names }: Question): string | undefined {
  if (!subject.sandboxed) return undefined;
  const { allow, alsoAllow, deny } = { ...tenant.sandbox?.tools, ...agent?.sandbox?.tools };
  const denied = firstListed(deny, names);
  if (denied) return `${denied} is in tools.sandbox.tools.deny`;
  if (grants(allow, tool) || grants(alsoAllow, tool)) return undefined;
  if (allow?.length) return `${tool} is not in tools.sandbox.tools.allow`;
  // An empty `allow` lifts the default allow list, and any `deny` replaces the default deny list.
  const withheld = allow ? !deny && matchesTool(SANDBOX_DENY, tool) : !matchesTool(SANDBOX_ALLOW, tool);
  return withheld ? `a sandboxed session has ${tool} only if it is in tools.sandbox.tools.alsoAllow` : undefined;
}

function byRole(question: Question): string | undefined {
  const { tenant, tool } = question;
  const { role } = question.subject;
  if (role === "main") return undefined;
  if (matchesTool(ROLE_DENY.orchestrator, tool)) return `a sub-agent never has ${tool}`;
  if (matchesTool(ROLE_DENY[role], tool)) return `a sub-agent at the depth of maxSpawnDepth does not have ${tool}`;
  const { allow, alsoAllow, deny } = tenant.subagents?.tools ?? {};
  if (matchesTool(SUBAGENT_OPT_IN, tool) && !grants(allow, tool) && !grants(alsoAllow, tool))
    return `a sub-agent has ${tool} only if it is in tools.subagents.tools.alsoAllow`;
  return byLists(grants(alsoAllow, tool) ? { deny } : { allow, deny }, "tools.subagents.tools", question);
}

/** Whether a call of the tool by that agent waits for a person. */
export function needsApproval(config: Config, agentId: string, toolName: string): boolean {
  if (firstListed(config.approvals.tools, restrictedAs(config, findAgent(config, agentId)?.tools, toolName)))
    return true;
  // A script's agents are spawns, which a person approves together by approving the script.
  if (toolName === "workflow") return needsApproval(config, agentId, "sessions_spawn");
  return toolName === "exec" && execAccess(config, agentId) === "ask";
}
