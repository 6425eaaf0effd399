import type { AppContext } from "../../http/context.ts";
import { invalid } from "../../http/openai/conversation.ts";
import { samplingOf, toOutputSchema } from "../../http/openai/settings.ts";
import { readClientTools, type ToolChoice } from "../../http/openai/tools.ts";
import { warn } from "../../http/warnings.ts";
import type { RunSettings } from "../../objects/session/requests/completion-settings.ts";
import type { ResponseRequest, ResponseSettings } from "./wire.ts";

/** The request's settings with their defaults, as the response repeats them. */
export function settingsOf(c: AppContext, body: ResponseRequest): ResponseSettings {
  if (body.background && body.store === false) throw invalid("A background response must be stored. Leave out store.");
  if (body.include?.length) warn(c, "include", "A response has nothing further to include.");
  return {
    model: body.model,
    instructions: body.instructions ?? null,
    previous_response_id: body.previous_response_id || null,
    user: body.user ?? undefined,
    background: body.background ?? false,
    store: body.store ?? true,
    tools: body.tools ?? [],
    tool_choice: body.tool_choice ?? "auto",
    parallel_tool_calls: body.parallel_tool_calls ?? true,
    text: { format: body.text?.format ?? { type: "text" } },
    reasoning: { effort: body.reasoning?.effort ?? null },
    temperature: body.temperature ?? null,
    top_p: body.top_p ?? null,
    max_output_tokens: body.max_output_tokens ?? null,
    metadata: body.metadata ?? {},
  };
}

function toolChoiceOf({ tool_choice: choice }: ResponseSettings): ToolChoice {
  if (typeof choice === "string") return { mode: choice };
  if (choice.type === "function") return { mode: "forced", names: [choice.name] };
  return { mode: choice.mode, names: choice.tools.map(({ name }) => name) };
}

function outputSchemaOf({ text: { format } }: ResponseSettings): object | undefined {
  if (format.type === "json_schema") return toOutputSchema(format, "text.format.schema");
  return format.type === "json_object" ? { type: "object" } : undefined;
}

export function runSettingsOf(c: AppContext, settings: ResponseSettings): RunSettings {
  return {
    sampling: samplingOf(settings),
    maxTokens: settings.max_output_tokens ?? undefined,
    outputSchema: outputSchemaOf(settings),
    clientTools: readClientTools(c, settings.tools, toolChoiceOf(settings), settings.parallel_tool_calls),
    metadata: Object.keys(settings.metadata).length > 0 ? settings.metadata : undefined,
  };
}
