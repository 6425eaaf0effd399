import { ChatRequestEffort } from "@openrouter/sdk/models/chatrequest.js";
import { chatFaults } from "./chat.ts";
import { blocksOf, type Faults, limitFaults } from "./rules.ts";
import { typeCheck } from "./schemas.ts";

const openrouterType = await typeCheck("openrouter");
const ollamaType = await typeCheck("ollama");
const workersAiType = await typeCheck("workersAi");

export function* openrouter(body): Faults {
  yield openrouterType(body);
  yield* chatFaults(body);
  const effort = body.reasoning?.effort;
  if (effort && !Object.values(ChatRequestEffort).includes(effort)) yield `There is no effort ${effort}.`;
  const marks = body.messages.flatMap(({ content }) => blocksOf(content)).filter((part) => part.cache_control);
  if (marks.length > 4) yield "At most four parts may have cache_control.";
}

export function* ollama(body): Faults {
  yield ollamaType(body);
  yield* chatFaults(body);
  yield* limitFaults("num_predict", body.options?.num_predict);
}

export function* workersAi(body): Faults {
  yield workersAiType(body);
  yield* chatFaults(body);
}
