import { type Faults, imageFaults, limitFaults, modelFaults, pairingFaults, toolFaults } from "./rules.ts";
import { typeCheck } from "./schemas.ts";

const googleType = await typeCheck("google");

const LEVELS: [RegExp, string[]][] = [
  [/^gemini-2/, []],
  [/^gemini-3\.([78]-flash|1-pro)/, ["LOW", "MEDIUM", "HIGH"]],
];

export function* google(sent, { url }): Faults {
  const model = /([^/]*):/.exec(url)?.[1] ?? "";
  const body = structuredClone(sent);
  const { thinkingConfig: thinking = {}, maxOutputTokens } = body.generationConfig ?? {};
  // The service reads the name of an enum's value in either case, and its docs write this one in lower case.
  thinking.thinkingLevel &&= thinking.thinkingLevel.toUpperCase();
  yield googleType(body);
  yield* limitFaults("maxOutputTokens", maxOutputTokens, 1, 65_536);
  yield* modelFaults(LEVELS, model, "thinkingLevel", thinking.thinkingLevel);
  if (thinking.thinkingLevel && "thinkingBudget" in thinking) yield "Give thinkingLevel or thinkingBudget, not both.";
  const tools = body.tools?.flatMap((tool) => tool.functionDeclarations);
  yield* toolFaults(
    tools?.map((tool) => [tool.name, tool.parametersJsonSchema]),
    /^[a-z_][\w.:-]{0,127}$/i,
  );
  yield* contentFaults(body.contents, !model.startsWith("gemini-2"));
}

function* contentFaults(contents, signsCalls): Faults {
  if (contents[0]?.role !== "user" || contents.at(-1).role !== "user") yield "The user must start and end.";
  const label = ({ name, id }) => `${name} ${id}`;
  let calls = [];
  for (const [index, { role, parts }] of contents.entries()) {
    if (role !== "user" && role !== "model") yield `There is no role ${role}.`;
    if (!parts?.length) yield "A turn has no parts.";
    const results = parts.flatMap((part) => part.functionResponse ?? []);
    yield* pairingFaults(calls, results.map(label));
    calls = parts.flatMap((part) => part.functionCall ?? []).map(label);
    if (calls.length && contents[index - 1].role !== "user") yield "A function call must follow a turn of the user.";
    const firstCall = parts.find((part) => part.functionCall);
    if (signsCalls && firstCall && !firstCall.thoughtSignature) yield "A step's first function call is not signed.";
    if (!signsCalls && results.some((result) => result.parts))
      yield "This model takes no parts in a function response.";
    for (const { inlineData, text, thoughtSignature } of [...parts, ...results.flatMap((it) => it.parts ?? [])]) {
      if (inlineData?.mimeType === "application/pdf") {
        if (!atob(inlineData.data).startsWith("%PDF-")) yield "The document is not a PDF.";
      } else if (inlineData) yield* imageFaults(inlineData.mimeType, inlineData.data);
      if (text === "" && !thoughtSignature) yield "A text part is empty.";
    }
  }
}
