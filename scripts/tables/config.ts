import { configJsonSchema } from "../../src/cli/config.ts";
import { type JsonSchema, valuesOf } from "../json-schema.ts";

/** Keys whose own keys are described elsewhere. */
const ELSEWHERE: Record<string, string> = {
  models: "See [Models](models.md#your-own-providers).",
  "agents.entries": "The agents by id, in place of `list`.",
  "agents.list[].auth": "See [Models](models.md#credentials-by-agent).",
  "agents.list[].subagents":
    "Overrides `agents.defaults.subagents` for this agent. It takes the keys from `model` to `budget`.",
  "agents.list[].tools":
    "The agent's own [tool policy](tool-policy.md). It takes the keys of `tools` from `allow` to `sandbox`, and `exec.mode`, `.security`, `.ask` and `.runner`.",
  "tools.web": "See [Work tools](work-tools.md#the-web).",
  browser: "See [Work tools](work-tools.md#the-browser).",
  mcp: "See [Work tools](work-tools.md#mcp-servers).",
  channels: "See [Chat channels](channels.md).",
  bindings: "See [Chat channels](channels.md#sessions-and-agents).",
  hooks: "See [Chat channels](channels.md#hooks).",
  messages: "See [Messages and files](channels/messages.md).",
  progress: "See [Chat channels](channels.md).",
  acp: "See [ACP](acp.md).",
  runners: "See [Runners](runners.md).",
  skills: "See [Skills](skills.md#settings).",
  diagnostics: "See [Monitoring](monitoring.md#traces).",
  memory: "See [Memory](memory.md).",
  cron: "See [Cron](cron.md).",
};

function rowsOf(key: string, schema: JsonSchema): string[][] {
  const { properties, items, additionalProperties, description } = schema;
  if (ELSEWHERE[key]) return [[`\`${key}\``, items ? "list" : "object", "", ELSEWHERE[key]]];
  if (description) {
    const isShown = schema.default !== undefined && typeof schema.default !== "object";
    return [[`\`${key}\``, valuesOf(schema), isShown ? `\`${schema.default}\`` : "", description]];
  }
  if (properties) return Object.entries(properties).flatMap(([name, inner]) => rowsOf(`${key}.${name}`, inner));
  if (items?.properties) return rowsOf(`${key}[]`, items);
  if (additionalProperties?.properties) return rowsOf(`${key}.<name>`, additionalProperties);
  throw new Error(`The config key ${key} has no description.`);
}

export default function configTable(): string[][] {
  const sections = Object.entries((configJsonSchema() as JsonSchema).properties ?? {});
  return [["Key", "Values", "Default", "Meaning"], ...sections.flatMap(([key, schema]) => rowsOf(key, schema))];
}
