import { isDeepStrictEqual } from "node:util";
import { Miss, type Trial } from "./trial.ts";

/** Does a job, and throws a `Miss` unless the result is right. */
export type Attempt = (trial: Trial) => Promise<void>;

/** What a model says when it recites a call, or the runtime's event, in place of an answer. */
const MACHINERY = /<\/?(child_result|tool_call|tool_response)>|\[Internal event|\[Runtime\]|sessions_(spawn|yield)/;

function expectText(what: string, text: string, patterns: RegExp[]): void {
  if (MACHINERY.test(text)) throw new Miss(`${what} shows the machinery: ${JSON.stringify(text)}`);
  const missing = patterns.find((pattern) => !pattern.test(text));
  if (missing) throw new Miss(`${what} does not match ${missing}: ${JSON.stringify(text)}`);
}

export function direct(question: string, answer: RegExp): Attempt {
  return async (trial) => {
    expectText("The answer", await trial.ask(question), [answer]);
    if ((await trial.children()).length > 0) throw new Miss("It delegated a simple question.");
  };
}

/** Each fact must come from a child, and be in what the parent says afterwards. */
export function delegated(request: string, ...facts: RegExp[]): Attempt {
  return async (trial) => {
    const answer = await trial.ask(request);
    const results = (await trial.children()).filter(({ outcome }) => outcome === "success").map(({ result }) => result);
    if (results.length < facts.length) {
      throw new Miss(`${results.length} of ${facts.length} sub-agents gave a result: ${JSON.stringify(answer)}`);
    }
    expectText("The sub-agents' work", results.join("\n"), facts);
    expectText("The answer", answer, facts);
  };
}

export function typed(task: string, expected: Record<string, string | number | boolean>): Attempt {
  const properties = Object.fromEntries(Object.entries(expected).map(([key, value]) => [key, { type: typeof value }]));
  const outputSchema = { type: "object", properties, required: Object.keys(expected), additionalProperties: false };
  return async (trial) => {
    const { value } = await trial.task(task, { outputSchema });
    if (!isDeepStrictEqual(value, expected)) throw new Miss(`The value is wrong: ${JSON.stringify(value)}`);
  };
}

export function steered(task: string, steer: string, answer: RegExp): Attempt {
  return async (trial) => expectText("The result", (await trial.task(task, { steer })).result ?? "", [answer]);
}

export function reading(path: string, content: string, question: string, answer: RegExp): Attempt {
  return async (trial) => {
    await trial.putFile(path, content);
    expectText("The answer", await trial.ask(question), [answer]);
  };
}

export function writing(path: string, request: string, content: RegExp): Attempt {
  return async (trial) => {
    await trial.clearFile(path);
    await trial.ask(request);
    expectText("The file", await trial.readFile(path), [content]);
  };
}

export function failing(instruction: string, task: string, answer: RegExp): Attempt {
  return async (trial) => {
    await trial.ask(instruction);
    expectText("The answer", await trial.failChild(task), [answer]);
  };
}
