import type { ChatPart, ChatRequest } from "../../api/completions.ts";
import { textParts } from "../../api/entries.ts";
import { Conversation, fileIn, imageIn, invalid, type Piece } from "./conversation.ts";

function pieceOf({ type, text = "", image_url: image, file = {} }: ChatPart): Piece[] {
  if (type === "text" || type === "input_text") return textParts(text);
  if (type === "refusal") return [];
  if (type === "file") return [fileIn(file)];
  if (type === "image_url") return [imageIn(typeof image === "string" ? image : (image?.url ?? ""))];
  throw invalid(`A message part of type "${type.slice(0, 40)}" is not supported. Send text, image_url or file.`);
}

export function readMessages({ messages }: ChatRequest): Conversation {
  const conversation = new Conversation();
  for (const { role, content, tool_calls: calls, tool_call_id: callId } of messages) {
    const pieces = typeof content === "string" ? textParts(content) : (content ?? []).flatMap(pieceOf);
    if (role === "function") throw invalid('The role "function" is no longer part of the protocol. Use "tool".');
    if (role !== "tool") conversation.add(role, pieces);
    else if (callId) conversation.addResult(callId, pieces);
    else throw invalid('A message with the role "tool" needs its tool_call_id.');
    if (calls?.length && role !== "assistant") throw invalid("Only the assistant's messages can have tool_calls.");
    for (const call of calls ?? []) conversation.addCall({ id: call.id, ...call.function });
  }
  return conversation;
}
