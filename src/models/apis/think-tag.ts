import type { AssistantPart } from "../../api/entries.ts";

/**
 * Some chat templates put `<think>` in the prompt, so the reply has only the closing tag. This puts the opening tag back,
 * so that the thinking is hidden from people like any other. A tag that is quoted, or stands in a sentence, is just text.
 */
export function restoreThinkTag(parts: AssistantPart[]): AssistantPart[] {
  const first = parts.find((part) => part.type === "text");
  const end = first?.text.indexOf("</think>") ?? -1;
  if (!first || end < 0 || parts.some((part) => part.type === "thinking")) return parts;
  const before = first.text.slice(0, end);
  const isInCode = before.split("`").length % 2 === 0;
  if (isInCode || before.includes("<think") || /[ "'(]/.test(before.slice(-1))) return parts;
  return parts.map((part) => (part === first ? { ...first, text: `<think>${first.text}` } : part));
}
