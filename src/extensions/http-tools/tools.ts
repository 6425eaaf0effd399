import { z } from "zod";
import type { Session } from "../../objects/session/session.ts";
import { defineTool, type Tool } from "../../objects/session/tools/tool.ts";
import { problemWith } from "../../text/output-schema.ts";
import type { HttpToolConfig } from "./config.ts";
import { callApp } from "./request.ts";

/** The tools of `tools.http`. One that is compiled into the Worker keeps its name. */
export function httpToolsOf({ config, parts }: Session): Promise<Tool[]> | undefined {
  if (!config.tools.http) return undefined;
  const entries = Object.entries(config.tools.http).filter(([name]) => !parts.tools.some((it) => it.name === name));
  return Promise.resolve(entries.map(([name, settings]) => toTool(name, settings)));
}

/** Models fill optional fields with `null` and `""`. They are values in a required field, and so is a `null` that fits. */
function withoutBlanks(args: Record<string, unknown>, schema: Record<string, unknown>): Record<string, unknown> {
  const isValue = ([name, value]: [string, unknown]): boolean => {
    if (Array.isArray(schema.required) && schema.required.includes(name)) return true;
    return value === null ? !problemWith({ ...schema, required: [] }, { [name]: null }) : value !== "";
  };
  return Object.fromEntries(Object.entries(args).filter(isValue));
}

function toTool(name: string, settings: HttpToolConfig): Tool {
  const { description, repeatable, parallel } = settings;
  const schema = { type: "object", properties: {}, ...settings.parameters };
  return defineTool({
    name,
    description,
    parameters: z
      .record(z.string(), z.unknown())
      .transform((args) => withoutBlanks(args, schema))
      .superRefine((args, context) => {
        const problem = problemWith(schema, args);
        if (problem) context.addIssue(problem);
      }),
    schema: () => schema,
    accepted: () => schema,
    verbatim: "all",
    fromApp: true,
    repeatable,
    parallel,
    execute: (args, call) => callApp(name, settings, args, call),
  });
}
