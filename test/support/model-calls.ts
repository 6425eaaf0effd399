import type { IncomingHttpHeaders } from "node:http";

interface Message {
  role: string;
  content: string | { text?: string }[] | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

export interface RequestBody {
  model: string;
  messages: Message[];
  tools?: { function: { name: string } }[];
  stream?: boolean;
}

/** One request to the scripted model, digested. */
export interface Call {
  /** As it was sent. The other fields leave out the lines that give the time, which differ from run to run. */
  body: RequestBody;
  bytes: number;
  headers: IncomingHttpHeaders;
  /** The `x` of the first `WHO_x` in a user's message, by which a script tells conversations apart. */
  who: string;
  system: string;
  /** The messages after the system prompt. */
  turns: Message[];
  /** Everything said in the user's role: prompts, tasks, steers and announces. */
  heard: string;
  /** The text of the last message. */
  last: string;
  /** The tools called so far in this conversation. */
  used: string[];
  /** What those tools answered. */
  results: string[];
  offered: string[];
  startMs: number;
  /** Set once the connection has closed. */
  endMs?: number;
  /** The caller left before the reply was complete. */
  aborted: boolean;
}

export function digest(raw: Buffer, headers: IncomingHttpHeaders): Call {
  const body: RequestBody = JSON.parse(raw.toString());
  const messages = body.messages.flatMap(withoutTimes);
  const textsOf = (role: RegExp): string[] => messages.filter((each) => role.test(each.role)).map(plainText);
  const heard = textsOf(/user/).join("\n");
  return {
    body,
    bytes: raw.length,
    headers,
    who: heard.match(/(?<=WHO_)\w+/)?.[0] ?? "",
    system: textsOf(/system|developer/).join("\n"),
    turns: messages.filter(({ role }) => !/system|developer/.test(role)),
    heard,
    last: textsOf(/./).at(-1) ?? "",
    used: body.messages.flatMap((each) => each.tool_calls?.map((tool) => tool.function.name) ?? []),
    results: textsOf(/tool/),
    offered: body.tools?.map((tool) => tool.function.name) ?? [],
    startMs: performance.now(),
    aborted: false,
  };
}

function withoutTimes(message: Message): Message[] {
  const { role, content } = message;
  if (role !== "user" || !content) return [message];
  const without = (text = ""): string => text.replace(/^\[Time: .*\](\n\n|$)/gm, "");
  const rest =
    typeof content === "string" ? without(content) : content.filter(({ text }) => !text || without(text) !== "");
  return rest.length > 0 ? [{ ...message, content: rest }] : [];
}

function plainText({ content }: Message): string {
  return typeof content === "string" ? content : (content ?? []).flatMap((part) => part.text ?? []).join("\n");
}
