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
      "The default is `subagents.model`, then the model of the agent that `agentId` names, then the caller's. If the model is unknown or has no key, the default is used and the answer has a `warning`.",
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
    expectsCompletionMessage:
      "With `false` no event comes, and a yield or a chat completion does not wait for the child. The result stays on the task.",
    completionTarget:
      "The result gets a turn of its own, whose reply is not sent to the chat. It cannot go with ACP, `collect` or `thread`.",
    groupId: "The group of a collector child. The default is one for each run.",
    attachments: "[Files](files.md#attachments) that only the child reads.",
    outputSchema: "A JSON Schema that the [result must fit](oversight.md#typed-results).",
  },
  sessions_yield: {
    until: "[How many results](oversight.md#waiting-for-several-results) wake the session. By default `any`.",
    timeoutSeconds: "Wakes it after this long all the same. The children go on.",
  },
  subagents: {
    action:
      "By default `list`. `cancel` means `kill`. `wait` holds the turn until one of the children ends or needs an approval.",
    target:
      "A list number (`2` or `#2`), a run id, a session key, a label, a `taskName`, an unambiguous prefix of one, or `last`. `kill` also takes `all`.",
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
    mode: "`followup`, the default, gives the message a run of its own, and is the only mode with a reply. `notify` starts no turn. `steer` is read by the run under way. `resume` wakes the caller's own sub-agent that waits for its children.",
    timeoutSeconds: `The wait for the reply: 30 by default, and at most ${limits.sendWaitMs / 1000}. 0 only queues the message.`,
  },
  session_status: {
    sessionKey: `${SESSION} By default \`current\`.`,
    model: "Overrides that session's model. `default` clears the override.",
  },
};

export default function parametersTable(tool: string): string[][] {
  const parameters = parametersOf(tool).toSorted((a, b) => Number(b.isRequired) - Number(a.isRequired));
  const rows = parameters.map(({ name, isRequired, schema }) => {
    // A tool that is not listed above is shown as its model sees it.
    const meaning = MEANINGS[tool] ? MEANINGS[tool][name] : (schema.description ?? "");
    if (meaning === undefined) throw new Error(`The parameter ${name} of ${tool} has no description.`);
    return [`\`${name}\``, valuesOf(schema), isRequired ? `Required. ${meaning}`.trim() : meaning];
  });
  return [["Parameter", "Values", "Meaning"], ...rows];
}
