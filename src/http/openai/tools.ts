import type { ClientFunction } from "../../api/completions.ts";
import { limits } from "../../limits/index.ts";
import type { ClientTools } from "../../objects/session/tools/client-tools.ts";
import { messageOf } from "../../refusal.ts";
import { assertUsable } from "../../text/output-schema.ts";
import type { AppContext } from "../context.ts";
import { warn } from "../warnings.ts";
import { invalid } from "./conversation.ts";

/** A `tool_choice` of either protocol. `forced` names one tool that must be called at once. */
export interface ToolChoice {
  mode: "auto" | "none" | "required" | "forced";
  names?: string[];
}

/** A schema that cannot be checked safely is still of use to the model, so it is no reason to refuse the request. */
function isCheckable(c: AppContext, name: string, parameters: object): boolean {
  try {
    assertUsable(parameters, `The schema of ${name}`);
    return true;
  } catch (error) {
    warn(c, "tools.*.strict", `${messageOf(error)} So its arguments are not checked.`);
    return false;
  }
}

export function readClientTools(
  c: AppContext,
  functions: ClientFunction[],
  { mode, names }: ToolChoice,
  isParallel: boolean | null | undefined,
): ClientTools | undefined {
  if (JSON.stringify(functions).length > limits.clientToolChars)
    throw invalid(`tools: They have over ${limits.clientToolChars} characters as JSON.`);
  const all = functions.map(({ name }) => name);
  const repeated = all.find((name, index) => all.indexOf(name) !== index);
  if (repeated) throw invalid(`tools: Two of them are named ${repeated}.`);
  const unknown = names?.find((name) => !all.includes(name));
  if (unknown !== undefined) throw invalid(`tool_choice: "${unknown.slice(0, 64)}" is not among the request's tools.`);
  const offered = mode === "none" ? [] : functions.filter(({ name }) => names?.includes(name) ?? true);
  const required = mode === "forced" ? "now" : mode === "required" ? "atEnd" : undefined;
  if (offered.length === 0 && required) throw invalid("tool_choice: A call is required, and there are no tools.");
  const specs = offered.map(({ name, description, strict, ...given }) => {
    const parameters = { type: "object", properties: {}, ...given.parameters };
    return { name, description: description ?? "", parameters, strict: !!strict && isCheckable(c, name, parameters) };
  });
  return specs.length > 0 ? { specs, required, oneAtATime: isParallel === false } : undefined;
}
