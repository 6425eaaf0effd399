import { audit } from "../../../actor/audit.ts";
import { textParts } from "../../../api/entries.ts";
import { limits } from "../../../limits/index.ts";
import { acceptMessage, resetSession, steerRun, stopSession } from "../control.ts";
import { countIn } from "../subagents/parent/records.ts";
import { statusText } from "../tools/sessions/status.ts";
import { type Command, typedBy } from "./command.ts";

export const stopCommand: Command = {
  names: ["stop"],
  forTokens: true,
  help: [["/stop", "Stop the turn and every sub-agent"]],
  run(session, _, input) {
    const children = countIn(session, "active");
    const stopped = session.run ? ["this turn"] : [];
    if (children > 0) stopped.push(`${children} sub-agent${children > 1 ? "s" : ""}`);
    if (stopped.length > 0) audit(session, typedBy(input), "session.stopped", session.key);
    if (session.exists) stopSession(session, "A person stopped it.");
    return stopped.length > 0 ? `Stopped ${stopped.join(" and ")}.` : "Nothing was running.";
  },
};

export const resetCommand: Command = {
  names: ["new", "reset"],
  forTokens: true,
  help: [["/new [message]", "Start a new conversation; also /reset"]],
  run(session, rest, input) {
    const { route } = input;
    audit(session, typedBy(input), "session.reset", session.key);
    resetSession(session);
    if (rest)
      acceptMessage(session, { message: { role: "user", parts: textParts(rest), source: { kind: "user" } }, route });
    return "Started a new conversation.";
  },
};

export const steerCommand: Command = {
  names: ["steer"],
  forTokens: true,
  help: [["/steer <message>", "Steer the session's own run"]],
  run(session, rest) {
    if (!rest || rest.length > limits.taskChars)
      return `Use /steer <message>, with up to ${limits.taskChars} characters.`;
    return steerRun(session, rest)
      ? "The run gets that at its next step."
      : "There is no run to steer. Send it as a message.";
  },
};

export const statusCommand: Command = {
  names: ["status"],
  forTokens: true,
  help: [["/status", "Show the session's model, usage and state"]],
  run: statusText,
};

export const whoamiCommand: Command = {
  names: ["whoami", "id"],
  help: [["/whoami", "Show your id, and this chat's"]],
  forTokens: true,
  run(session, _, { sender, route }) {
    const facts = {
      ...("id" in sender ? { Channel: sender.channel, "Sender id": sender.id } : { Scope: sender.scope }),
      Chat: route?.to,
      Thread: route?.threadId,
      User: session.user?.id,
      Session: session.key,
    };
    const shown = Object.entries(facts).filter(([, value]) => value);
    return shown.map(([name, value]) => `${name}: \`${value?.replace(/[`\s]/g, " ")}\``).join("\n");
  },
};

export const helpCommand: Command = {
  names: ["help", "commands"],
  forTokens: true,
  help: [["/help", "Show this list"]],
  run: ({ parts }) =>
    parts.commands.flatMap(({ help }) => help.map(([usage, effect]) => `- \`${usage}\`: ${effect}`)).join("\n"),
};
