import { sessionAddress } from "../../actor/address.ts";
import { textParts } from "../../api/entries.ts";
import { type AppContext, askObject } from "../../http/kit.ts";
import { Conversation, fileIn, imageIn, invalid, type Piece } from "../../http/openai/conversation.ts";
import { keyOfOwnSession } from "../../http/openai/session.ts";
import { assertTokenAgent } from "../../http/users.ts";
import { warn } from "../../http/warnings.ts";
import { agentIdIn } from "../../objects/session/keys.ts";
import { Refusal } from "../../refusal.ts";
import { Downloads } from "./downloads.ts";
import { placeOf, type ResponsePlace, responseId } from "./ids.ts";
import { responsesLimits } from "./limits.ts";
import { readResponseText } from "./protocol.ts";
import type { InputItem, InputPart, ResponseRequest } from "./wire.ts";

function need<T>(value: T | null | undefined, field: string, type: string): T {
  if (value === undefined || value === null) throw invalid(`input: An item of the type ${type} needs its ${field}.`);
  return value;
}

function typeOf({ type, role, id }: InputItem): NonNullable<InputItem["type"]> {
  return type ?? (id && !role ? "item_reference" : "message");
}

async function fileOrImage(part: InputPart, downloads: Downloads): Promise<Piece> {
  const { type, source, image_url: image } = part;
  const filename = part.filename ?? source?.filename;
  if (image?.startsWith("data:")) return imageIn(image);
  const url = image ?? part.file_url ?? source?.url;
  if (url) return downloads.fetch(url, filename);
  if (type === "input_image" && source?.data) return imageIn(`data:${source.media_type};base64,${source.data}`);
  return fileIn({ file_id: part.file_id, file_data: part.file_data ?? source?.data, filename });
}

async function piecesOf(content: string | InputPart[], downloads: Downloads): Promise<Piece[]> {
  if (typeof content === "string") return textParts(content);
  const pieces: Piece[] = [];
  for (const part of content) {
    if (part.type === "input_image" || part.type === "input_file") pieces.push(await fileOrImage(part, downloads));
    else if (part.type !== "refusal") pieces.push(...textParts(need(part.text, "text", part.type)));
  }
  return pieces;
}

async function textAt(c: AppContext, place: ResponsePlace): Promise<string> {
  const key = await keyOfOwnSession(c, place.sessionId);
  if (key) assertTokenAgent(c, agentIdIn(key));
  const text = key && (await askObject(c, sessionAddress(key), readResponseText, place));
  if (text) return text;
  throw new Refusal(404, "not_found", `An item_reference names a message of ${responseId(place)}, which is not known.`);
}

/** The text behind each reference to an earlier answer. All messages of one response stand for its last. */
async function referencedTexts(c: AppContext, items: InputItem[]): Promise<Map<InputItem, string>> {
  const references = items.filter((item) => typeOf(item) === "item_reference");
  if (references.length > responsesLimits.responseReferences)
    throw invalid(`input: It can have ${responsesLimits.responseReferences} references. Use previous_response_id.`);
  const byRun = new Map<string, [InputItem, ResponsePlace]>();
  for (const item of references) {
    const place = placeOf("msg", item.id ?? "");
    if (place) byRun.set(place.runId, [item, place]);
    else warn(c, "input.*.id", "An item_reference that names no message of an earlier response was left out.");
  }
  return new Map(
    await Promise.all([...byRun.values()].map(async ([item, at]) => [item, await textAt(c, at)] as const)),
  );
}

export async function readInput(c: AppContext, { input, instructions }: ResponseRequest): Promise<Conversation> {
  const items: InputItem[] = typeof input === "string" ? [{ role: "user", content: input }] : input;
  const texts = await referencedTexts(c, items);
  const downloads = new Downloads(c);
  const conversation = new Conversation();
  if (instructions) conversation.add("system", textParts(instructions));
  for (const item of items) {
    const type = typeOf(item);
    const field = <Name extends keyof InputItem>(name: Name) =>
      need(item[name], name, type) as NonNullable<InputItem[Name]>;
    const referenced = texts.get(item);
    if (referenced) conversation.add("assistant", textParts(referenced));
    if (type === "message") conversation.add(field("role"), await piecesOf(field("content"), downloads));
    if (type === "function_call")
      conversation.addCall({ id: field("call_id"), name: field("name"), arguments: field("arguments") });
    if (type === "function_call_output")
      conversation.addResult(field("call_id"), await piecesOf(field("output"), downloads));
    if (type === "reasoning") warn(c, "input", "A reasoning item cannot be given to the agent, and was left out.");
  }
  return conversation;
}
