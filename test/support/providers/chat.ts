import {
  blocksOf,
  type Faults,
  imageUrlFaults,
  limitFaults,
  pairingFaults,
  repeatFaults,
  toolFaults,
} from "./rules.ts";
import { typeCheck } from "./schemas.ts";

export const chatType = await typeCheck("chat");

/** Servers that are compatible with OpenAI's take its requests, and also the thinking that they themselves sent. */
export function* compatible(body): Faults {
  const messages = body.messages?.map((message) => {
    if (message.role !== "assistant") return message;
    const { reasoning_content: _, tool_calls, ...rest } = message;
    return { ...rest, tool_calls: tool_calls?.map(({ extra_content: _, ...call }) => call) };
  });
  yield chatType({ ...body, messages });
  yield* chatFaults(body);
}

/** The rules that all protocols of chat messages share. */
export function* chatFaults({ messages, tools, stream, stream_options, max_tokens, max_completion_tokens }): Faults {
  yield* toolFaults(tools?.map((tool) => [tool.function.name, tool.function.parameters]));
  yield* limitFaults("The limit on output", max_tokens ?? max_completion_tokens);
  if (stream_options && !stream) yield "stream_options needs stream.";
  yield* repeatFaults(messages.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => call.id)));
  yield* orderFaults(messages);
  for (const { role, content, tool_calls } of messages) {
    if (role === "assistant" && !content?.length && !tool_calls) yield "A reply needs content or tool calls.";
    if (tool_calls?.length === 0) yield "The list of tool calls is empty.";
    for (const { function: called } of tool_calls ?? []) {
      if (!/^[\w-]+$/.test(called.name)) yield `The name ${called.name} does not match the pattern.`;
    }
    for (const { image_url } of blocksOf(content)) if (image_url) yield* imageUrlFaults(image_url.url);
  }
}

/** OpenAI takes roles in any order, but the chat templates of open models such as Gemma and Mistral do not. */
function* orderFaults(messages): Faults {
  let [calls, results] = [[], []];
  for (const { role, tool_calls = [], tool_call_id } of [...messages, { role: "end" }]) {
    if (role === "tool") {
      results.push(tool_call_id);
      continue;
    }
    yield* pairingFaults(calls, results);
    [calls, results] = [tool_calls.map((call) => call.id), []];
  }
  const roles = messages.map(({ role }) => role).join(" ");
  const inOrder = /^((system|developer) )?user( assistant( user|( tool)+( user)?))*$/.test(roles);
  if (!inOrder) yield `The roles must alternate, and end with the user or a tool: ${roles}.`;
}
