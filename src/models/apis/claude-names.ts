import type { JSONSchema7 } from "@ai-sdk/provider";
import type { CallOptions } from "./api.ts";

const PLAIN_NAME = /^[\w.-]{1,64}$/;

/**
 * Anthropic refuses the whole call if one tool has a parameter such as `$filter` or `ids[]`, as MCP servers' tools do.
 * A pattern that matches only that name says the same, and the model still calls the tool by it.
 */
export function withClaudeNames(options: CallOptions): CallOptions {
  return {
    ...options,
    tools: options.tools?.map((tool) => ({ ...tool, inputSchema: withPatterns(tool.inputSchema) })),
  };
}

function withPatterns(schema: JSONSchema7): JSONSchema7 {
  const { plain = [], odd } = Object.groupBy(Object.entries(schema.properties ?? {}), ([name]) =>
    PLAIN_NAME.test(name) ? "plain" : "odd",
  );
  if (!odd) return schema;
  const patterns = odd.map(([name, form]) => [`^${name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}$`, form]);
  return {
    ...schema,
    properties: Object.fromEntries(plain),
    patternProperties: { ...schema.patternProperties, ...Object.fromEntries(patterns) },
  };
}
