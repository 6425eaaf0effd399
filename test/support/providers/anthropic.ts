import {
  blocksOf,
  type Faults,
  imageFaults,
  limitFaults,
  modelFaults,
  pairingFaults,
  rangeFaults,
  repeatFaults,
  toolFaults,
} from "./rules.ts";
import { typeCheck } from "./schemas.ts";

const [plainType, betaType] = [await typeCheck("anthropic"), await typeCheck("anthropicBeta")];

const THINKING_TYPES: [RegExp, string[]][] = [
  [/claude-sonnet-5-5/, ["adaptive", "between_tools"]],
  [/claude-(fable|mythos|opus-5-[56]|sonnet-5-6)/, ["adaptive"]],
  [/claude-\w+-(5|4-[78])/, ["adaptive", "disabled"]],
  [/claude-\w+-4-6/, ["adaptive", "enabled", "disabled"]],
  [/claude-\w+-4-5/, ["enabled", "disabled"]],
];
const EFFORTS: [RegExp, string[]][] = [
  [/claude-\w+-4-6/, ["low", "medium", "high", "max"]],
  [/claude-(sonnet|haiku)-4-5/, []],
];

const ofType = (blocks, type) => blocks.filter((block) => block.type === type);
const isThinking = (block) => /thinking$/.test(block?.type);

export function* anthropic(body, { headers }): Faults {
  const betas = headers["anthropic-beta"] ?? "";
  if (!headers["anthropic-version"]) yield "The header anthropic-version is required.";
  // The SDK's types have dropped these, which older models still take. `samplingFaults` says which.
  const { temperature: _, top_p: __, ...typed } = body;
  yield (betas ? betaType : plainType)(typed);
  yield* limitFaults("max_tokens", body.max_tokens, 1, /-4-5/.test(body.model) ? 64_000 : 128_000);
  yield* toolFaults(body.tools?.map((tool) => [tool.name, tool.input_schema]));
  for (const name of body.tools?.flatMap((tool) => Object.keys(tool.input_schema.properties)) ?? []) {
    if (!/^[\w.-]{1,64}$/.test(name)) yield `The property key ${name} does not match the pattern.`;
  }
  const messages = body.messages.map(({ role, content }) => ({ role, blocks: blocksOf(content) }));
  yield* orderFaults(messages);
  yield* blockFaults([...blocksOf(body.system), ...messages.flatMap((message) => message.blocks)]);
  yield* thinkingFaults(body, messages, betas);
  yield* samplingFaults(body);
}

function* orderFaults(messages): Faults {
  if (messages.at(-1)?.role !== "user") yield "The conversation must end with a user message.";
  let calls = [];
  for (const { role, blocks } of messages) {
    if (!blocks.length) yield "A message is empty.";
    const results = ofType(blocks, "tool_result");
    yield* pairingFaults(
      calls,
      results.map((block) => block.tool_use_id),
    );
    if (results.some((block, index) => blocks[index] !== block)) yield "Tool results must come first in a message.";
    if (role === "assistant" && isThinking(blocks.at(-1))) yield "An assistant message cannot end in thinking.";
    calls = ofType(blocks, "tool_use").map((block) => block.id);
  }
}

function* blockFaults(outer): Faults {
  const inResults = ofType(outer, "tool_result").flatMap(({ content }) => (Array.isArray(content) ? content : []));
  const blocks = [...outer, ...inResults];
  const ids = ofType(blocks, "tool_use").map((block) => block.id);
  yield* repeatFaults(ids);
  for (const id of ids) if (!/^[\w-]+$/.test(id)) yield `The id ${id} does not match the pattern.`;
  if (ofType(blocks, "text").some(({ text }) => !text.trim())) yield "A text block is blank.";
  for (const { source } of ofType(blocks, "image")) yield* imageFaults(source.media_type, source.data);
  for (const { is_error, content } of ofType(blocks, "tool_result")) {
    const parts = blocksOf(content || []);
    if (is_error && !(parts.length && parts.every((part) => part.type === "text"))) yield "An error must be text.";
  }
  if (blocks.filter((block) => block.cache_control).length > 4) yield "At most four blocks may have cache_control.";
}

function* thinkingFaults({ model, thinking = {}, output_config, max_tokens }, messages, betas): Faults {
  yield* modelFaults(THINKING_TYPES, model, "thinking.type", thinking.type);
  yield* modelFaults(EFFORTS, model, "its effort", output_config?.effort);
  if (thinking.block_binding && !betas.includes("thinking-binding-controls")) yield "block_binding needs its beta.";
  if (thinking.type === "between_tools" && /xhigh|max/.test(output_config?.effort)) yield "The effort is too high.";
  if (thinking.type !== "enabled") return;
  yield* limitFaults("budget_tokens", thinking.budget_tokens, 1024, max_tokens - 1);
  const asked = messages.findLastIndex(({ role, blocks }) => role === "user" && !ofType(blocks, "tool_result").length);
  const opening = messages[asked + 1];
  if (opening && !isThinking(opening.blocks[0])) yield "With a budget, the turn under way must start with thinking.";
}

function* samplingFaults({ model, thinking, temperature, top_p }): Faults {
  yield* rangeFaults("temperature", temperature, 0, 1);
  if (temperature !== undefined && top_p !== undefined) yield "temperature and top_p cannot both be given.";
  const isFixed = /claude-\w+-(5|4-[78])/.test(model) || /enabled|adaptive/.test(thinking?.type);
  if (isFixed && ((temperature ?? 1) !== 1 || (top_p ?? 1) < 0.95)) yield "This call takes no temperature or top_p.";
}
