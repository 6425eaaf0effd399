import { chatFaults, chatType } from "./chat.ts";
import {
  blocksOf,
  type Faults,
  imageUrlFaults,
  limitFaults,
  modelFaults,
  pairingFaults,
  rangeFaults,
  repeatFaults,
  toolFaults,
} from "./rules.ts";
import { typeCheck } from "./schemas.ts";

const responsesType = await typeCheck("responses");

const EFFORTS: [RegExp, string[]][] = [
  [/^gpt-5\.6/, ["none", "low", "medium", "high", "xhigh", "max"]],
  [/^gpt-5\.1$/, ["none", "low", "medium", "high"]],
];

export function* chat(body): Faults {
  yield chatType(body);
  yield* chatFaults(body);
  yield* sharedFaults(body, body.reasoning_effort);
  if (body.tools?.length > 128) yield "There are over 128 tools.";
  if (body.max_tokens && /^(gpt-[5-9]|o\d)/.test(body.model)) yield "This model takes max_completion_tokens.";
  for (const { tool_call_id: id } of body.messages) if (id?.length > 40) yield `The id ${id} is over 40 characters.`;
}

export function* responses(body): Faults {
  const input = body.input.map(withDetail);
  yield responsesType({ ...body, input });
  yield* toolFaults(body.tools?.map((tool) => [tool.name, tool.parameters]));
  yield* limitFaults("max_output_tokens", body.max_output_tokens, 16);
  yield* sharedFaults(body, body.reasoning?.effort);
  const idsOf = (type) => input.filter((item) => item.type === type).map((item) => item.call_id);
  yield* pairingFaults(idsOf("function_call"), idsOf("function_call_output"));
  yield* repeatFaults(idsOf("function_call"));
  for (const [index, item] of input.entries()) {
    if (item.call_id?.length > 64) yield `The id ${item.call_id} is over 64 characters.`;
    for (const { image_url } of blocksOf(item.content ?? item.output)) if (image_url) yield* imageUrlFaults(image_url);
    const isReference = item.type === "item_reference" || (item.type === "reasoning" && !item.encrypted_content);
    if (isReference && body.store === false) yield `The item ${item.id} is not found, because store is false.`;
    const next = input[index + 1];
    const leadsOn = next?.role === "assistant" || /^(reasoning|function_call)$/.test(next?.type);
    if (item.type === "reasoning" && !leadsOn) yield `The item ${item.id} lacks the item that must follow it.`;
  }
}

/** The SDK's type requires an image's `detail`, but its own comment gives a default, and OpenAI's examples omit it. */
function withDetail(item) {
  if (!Array.isArray(item.content)) return item;
  const content = item.content.map((part) => (part.type === "input_image" ? { detail: "auto", ...part } : part));
  return { ...item, content };
}

function* sharedFaults({ model, prompt_cache_key, temperature, top_p }, effort): Faults {
  yield* modelFaults(EFFORTS, model, "its effort", effort);
  yield* rangeFaults("The length of prompt_cache_key", prompt_cache_key?.length, 0, 64);
  const reasons = effort ? effort !== "none" : /^gpt-5\.[5-9]/.test(model);
  if (reasons && (temperature ?? top_p) !== undefined) yield "A model that reasons takes no temperature or top_p.";
}
