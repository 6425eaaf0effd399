import { limits } from "../../src/limits/index.ts";
import { valuesOf } from "../json-schema.ts";
import { parametersOf } from "./tool-schemas.ts";

const SESSION = "A session key or id.";

/** Every prompt pays for a schema's descriptions, so the longer ones for people stand here. */
const MEANINGS: Record<string, Record<string, string>> = {
  sessions_spawn: {
    task: "The child's first message.",
    taskName: "A handle for `subagents`: `[a-z][a-z0-9_-]{0,63}`, neither `last` nor `all`.",
    label: "A name for people.",
    agentId: "The agent to run as, if `subagents.allowAgents` has it. By default the caller's.",
    runtime: "`acp` hands the task to an [external harness](acp.md).",
    resumeSessionId: "ACP only: the harness's session to go on with.",
    streamTo: "ACP only: passes progress to the requester.",
    model:
      "By default `subagents.model`, else another agent's own, else the caller's. An unknown one, or one whose provider has no key, gives that and a `warning`.",
    thinking: "By default `subagents.thinking`, else the caller's.",
    runTimeoutSeconds: "Time in the queue does not count. 0 is no limit. By default the config's.",
    thread: "Binds the child to a [chat thread](channels.md#thread-bindings).",
    mode: "`session` keeps the child for follow-ups. It needs `thread`, and is the default with it.",
    cleanup: "`delete` archives the child as soon as its result is handed over.",
    sandbox: "`require` refuses the spawn unless the child would be sandboxed.",
    context: "`fork` starts the child on a copy of the caller's transcript. It is the default with `thread`.",
    budget: "A [ceiling](oversight.md#budgets) for the child and all below it.",
    tools: "Narrows the tools of the child and all below it.",
    skills: "Narrows the [skills](skills.md#settings) of the child and all below it.",
    collect: "Starts a [collector child](workflows.md#swarms-own-tools), whose result is fetched with `agents_wait`.",
    expectsCompletionMessage: "With `false` the result stays on the task, and nothing waits for it in a top session.",
    completionTarget: "The result gets a turn of its own, whose reply is not sent to the chat.",
    groupId: "The group of a collector child. The default is one for each run.",
    attachments: "[Files](files.md#attachments) that only the child reads.",
    outputSchema: "A JSON Schema that the [result must fit](oversight.md#typed-results).",
  },
  sessions_yield: {
    until: "[How many results](oversight.md#waiting-for-several-results) wake the session. By default `any`.",
    timeoutSeconds: "Wakes it after this long all the same. The children go on.",
  },
  subagents: {
    action: "By default `list`. `cancel` is `kill`.",
    target: "The child to steer, kill or wait for.",
    taskIds: `The children to wait for, at most ${limits.awaitedTasks}.`,
    timeoutSeconds: `The wait: 30 by default, and at most ${limits.taskWaitMs / 1000}. 0 only looks.`,
    taskId: "The same as `target`.",
    message: "What `steer` tells the child.",
  },
  sessions_list: {
    kinds: "Only these kinds. Sub-agents are `other`.",
    label: "Only this exact label.",
    agentId: "Only this agent's sessions.",
    search: "Only those with this text in the key, label or title.",
    activeMinutes: "Only those updated within this time.",
    limit: `Rows: 50 by default, and at most ${limits.listedSessions}.`,
    messageLimit: `Adds this many recent messages to each row, at most ${limits.listedMessages}.`,
    includeDerivedTitles: "Adds `derivedTitle`.",
    includeLastMessage: "Adds `lastMessagePreview`.",
  },
  sessions_history: {
    sessionKey: SESSION,
    limit: `Messages: 50 by default, and at most ${limits.historyRows}.`,
    includeTools: "Adds tool calls and their results.",
    messageId: "From `sessions_search`. Gives the messages around that one, 20 by default.",
  },
  sessions_send: {
    sessionKey: SESSION,
    label: "Names the session by its label instead.",
    agentId: "Narrows `label`. Alone, it names that agent's main session.",
    message: "The text.",
    mode: "By default `followup`, which gives the message a run of its own.",
    timeoutSeconds: `The wait for the reply: 30 by default, and at most ${limits.sendWaitMs / 1000}. 0 only queues the message.`,
  },
  session_status: {
    sessionKey: `${SESSION} By default \`current\`.`,
    model: "Overrides that session's model. `default` clears the override.",
  },
};

export default function parametersTable(tool: string): string[][] {
  const rows = parametersOf(tool).map(({ name, isRequired, schema }) => {
    const meaning = MEANINGS[tool]?.[name];
    if (!meaning) throw new Error(`The parameter ${name} of ${tool} has no description.`);
    return [`\`${name}\``, valuesOf(schema), isRequired ? `Required. ${meaning}` : meaning];
  });
  return [["Parameter", "Values", "Meaning"], ...rows];
}
