import { sessionAddress } from "../../../actor/address.ts";
import { once } from "../../../actor/receipts.ts";
import { withTimeout } from "../../../actor/time.ts";
import { spawnArgsSchema } from "../../../api/tasks.ts";
import { limits } from "../../../limits/index.ts";
import { Refusal } from "../../../refusal.ts";
import { visibleText } from "../../../text/tokens.ts";
import { transcriptPath } from "../keys.ts";
import { excerpt } from "../outputs.ts";
import type { Session } from "../session.ts";
import { keepReachable, steerChild } from "../subagents/parent/control.ts";
import { formatDuration, formatUsage, STATUS } from "../subagents/parent/event.ts";
import { nameOf, taskOf } from "../subagents/parent/records.ts";
import { spawn } from "../subagents/parent/spawn.ts";
import { currentChildren, findTarget, killTarget } from "../subagents/parent/subagents-tool.ts";
import type { Child } from "../subagents/protocol.ts";
import { PEER_FOOTER, sendToPeer } from "../tools/sessions/exchange.ts";
import { readHistory } from "../tools/sessions/history.ts";
import { outsideCallers } from "../turn/suspended.ts";
import { type Command, typedBy } from "./command.ts";
import { firstWord } from "./parse.ts";

type Action = Command["run"];

const FORMS: Command["help"] = [
  ["/subagents list", "List active and recent sub-agents"],
  ["/subagents spawn <agentId> <task> [--model <m>] [--thinking <level>]", "Start one; its result comes here"],
  ["/subagents info <target>", "Show its state and ids"],
  ["/subagents log <target> [limit] [tools]", "Show its latest messages"],
  ["/subagents steer <target> <message>", "Steer its run"],
  ["/subagents send <target> <message>", "Message it, and show its reply"],
  ["/subagents kill <target|all>", "Stop it, and all below it"],
];
const LOG_LINE_CHARS = 500;

function usage(action: string): Refusal {
  const forms = FORMS.map(([form]) => form).filter((form) => form.startsWith(`/subagents ${action}`));
  return new Refusal(400, "usage", `Use ${forms.map((form) => `\`${form}\``).join(", ")}.`);
}

/** A label is a model's text, which must not start lines of its own. */
function shownName(child: Child): string {
  return excerpt(nameOf(child), limits.labelChars);
}

function stateOf({ progress: { state, outcome, waitingOn } }: Child): string {
  return outcome ? STATUS[outcome] : state === "waiting" ? `waiting on ${waitingOn}` : state;
}

/** The child and the message of `<target> <message>`. */
function addressed(session: Session, rest: string, action: string): [Child, string] {
  const [target, message] = firstWord(rest);
  if (!message || message.length > limits.taskChars) throw usage(action);
  return [findTarget(session, target), message];
}

/**
 * Starts work that ends in `finishToolCall`, at most once for a key. Gives the details of its result, or nothing if
 * they do not come in time.
 */
async function awaitDetails(
  session: Session,
  key: string | undefined,
  start: (callId: string) => void,
): Promise<Record<string, string> | undefined> {
  const callId = `command/${session.host.uuid()}`;
  const startedAs = once(session, key && `command.started/${key}`, () => {
    start(callId);
    return callId;
  });
  if (startedAs !== callId) return undefined;
  const finished = new Promise<Record<string, string>>((resolve) =>
    outsideCallers(session).set(callId, ({ details }) => resolve(details as Record<string, string>)),
  );
  return withTimeout(session.host, limits.commandWaitMs, () => finished)
    .catch(() => undefined)
    .finally(() => outsideCallers(session).delete(callId));
}

const list: Action = async (session) => {
  const lines = (await currentChildren(session)).map((child, index) => {
    const { endedAt = session.host.now(), startedAt = endedAt } = child.progress;
    return `${index + 1}. ${shownName(child)}: ${stateOf(child)}, ${formatDuration(endedAt - startedAt)} (\`${child.spawn.runId.slice(0, 8)}\`)`;
  });
  return lines.join("\n") || "There are no active or recent sub-agents.";
};

const kill: Action = (session, rest, input) => {
  if (!rest) throw usage("kill");
  const killed = killTarget(session, rest, false, typedBy(input));
  return killed.length > 0 ? `Stopped ${killed.map(shownName).join(", ")}.` : "Nothing of that was still running.";
};

const info: Action = async (session, rest) => {
  if (!rest) throw usage("info");
  const found = findTarget(session, rest);
  const child = (await currentChildren(session)).find(({ spawn }) => spawn.runId === found.spawn.runId) ?? found;
  const task = taskOf(child);
  const time = (ms: number | undefined): string | undefined =>
    ms === undefined ? undefined : new Date(ms).toISOString();
  const rows = {
    Task: task.task,
    State: stateOf(child),
    Error: task.lastError,
    Delivery: task.delivery,
    Run: task.runId,
    Session: task.sessionKey,
    "Session id": task.sessionId,
    Model: task.model,
    Created: time(task.createdAt),
    Started: time(task.startedAt),
    Ended: time(task.endedAt),
    Usage: formatUsage(task.usage),
    Transcript: transcriptPath(task.sessionKey),
    Cleanup: child.cleanup,
  };
  return Object.entries(rows)
    .flatMap(([name, value]) => (value ? `${name}: ${value}` : []))
    .join("\n");
};

const log: Action = async (session, rest) => {
  const [target, more] = firstWord(rest);
  const options = more.toLowerCase().split(/\s+/).filter(Boolean);
  if (!target || options.some((option) => !/^(\d+|tools)$/.test(option))) throw usage("log");
  const limit = Math.min(Number(options.find((option) => option !== "tools")) || 20, limits.historyRows);
  const address = sessionAddress(findTarget(session, target).spawn.sessionKey);
  const { messages } = await session.ask(address, readHistory, { limit, includeTools: options.includes("tools") });
  const lines = messages.map(({ role, source, tool, text }) => {
    const shown =
      source === "announce"
        ? "(a sub-agent's result)"
        : role === "tool"
          ? text
          : visibleText(text.replace(PEER_FOOTER, "")) || "(silent)";
    return `**${tool ?? source ?? role}**: ${excerpt(shown, LOG_LINE_CHARS)}`;
  });
  return lines.join("\n") || "It has no messages yet.";
};

const steer: Action = async (session, rest, { key }) => {
  const [child, message] = addressed(session, rest, "steer");
  const details = await awaitDetails(session, key, (callId) => steerChild(session, child, message, callId));
  if (!details)
    return `${shownName(child)} has not confirmed that yet. \`/subagents log\` will show it if it arrives in time.`;
  return details.error ?? `${shownName(child)} gets that at its next step.`;
};

const send: Action = async (session, rest, { key }) => {
  const [child, text] = addressed(session, rest, "send");
  const { sessionKey } = child.spawn;
  const details = await awaitDetails(session, key, (callId) => {
    keepReachable(session, sessionKey);
    // It is the last turn of its exchange: the reply is for the person, not for this session's model.
    const hop = session.config.session.agentToAgent.maxPingPongTurns;
    sendToPeer(session, sessionAddress(sessionKey), { text, hop, waiters: [], callId }, limits.commandWaitMs);
  });
  if (!details || details.status === "timeout")
    return "The message is sent, and it has not replied yet. `/subagents log` will show the reply.";
  return details.error ?? (details.reply || "It had nothing to add.");
};

const spawnByHand: Action = (session, rest, { route }) => {
  const options: Record<string, string> = {};
  // Phones turn two hyphens into a dash.
  const [agentId, task] = firstWord(
    rest.replace(
      /(?<=^|\s)(?:--|[\u2014\u2013])(model|thinking)(?:=|\s{1,20})(\S+)/gi,
      (_, name: string, value: string) => {
        options[name.toLowerCase()] = value;
        return "";
      },
    ),
  );
  if (!task) throw usage("spawn");
  const { model, thinking } = options;
  const parsed = spawnArgsSchema.safeParse({ agentId, task, model, thinking: thinking?.toLowerCase() });
  if (!parsed.success)
    return parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("\n");
  const { runId, warning } = spawn(session, parsed.data, { route });
  return [`Started the run \`${runId}\`. Its result will come here.`, warning].filter(Boolean).join("\n");
};

const ACTIONS = new Map<string, Action>(
  Object.entries({ list, kill, stop: kill, info, log, steer, send, spawn: spawnByHand }),
);

const TOKEN_ACTIONS = ["", "list", "kill", "stop", "info", "log", "steer", "send"];

export const subagentsCommand: Command = {
  names: ["subagents"],
  help: FORMS,
  forTokens: (rest) => TOKEN_ACTIONS.includes(firstWord(rest)[0].toLowerCase()),
  run(session, rest, input) {
    const [word, more] = firstWord(rest);
    const action = ACTIONS.get(word.toLowerCase() || "list");
    if (!action) throw usage("");
    return action(session, more, input);
  },
};
