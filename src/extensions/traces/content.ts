import { type AssistantPart, type ContentPart, type Message, textOf } from "../../api/entries.ts";
import { hideSecrets } from "../../config/secrets.ts";
import type { Session } from "../../objects/session/session.ts";
import { cutWithMark } from "../../text/cut.ts";
import { redactCredentials } from "../../text/redact.ts";
import { tracesLimits } from "./limits.ts";

// Text for spans, in the shapes of OpenTelemetry's GenAI conventions. Thinking and images stay out.

/** The latest messages of a prompt that one span holds. */
const MESSAGES = 20;

export function shown({ tenant }: Session, text: string): string {
  return cutWithMark(redactCredentials(hideSecrets(text, tenant)).text, tracesLimits.spanTextChars);
}

function partsOf(session: Session, parts: readonly (ContentPart | AssistantPart)[]): object[] {
  return parts.flatMap((part): object[] => {
    if (part.type === "text") return [{ type: "text", content: shown(session, part.text) }];
    if (part.type !== "toolCall") return [];
    return [{ type: "tool_call", id: part.id, name: part.name, arguments: shown(session, part.input) }];
  });
}

/** Only what is new since the model's last reply: the spans before hold the rest. */
export function inputMessages(session: Session, messages: Message[]): string {
  const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1).slice(-MESSAGES);
  return JSON.stringify(
    news.map((message) => ({
      role: message.role,
      parts:
        message.role === "tool"
          ? [{ type: "tool_call_response", id: message.callId, response: shown(session, textOf(message)) }]
          : partsOf(session, message.parts),
    })),
  );
}

export function outputMessages(session: Session, parts: AssistantPart[], finishReason: string): string {
  return JSON.stringify([{ role: "assistant", parts: partsOf(session, parts), finish_reason: finishReason }]);
}
