import { isObject } from "./json-schema.ts";
import type { ToolResult } from "./tool.ts";

/** One warning for each of the fields that was given. Models fill what they do not mean with `false`, 0 or `[]`. */
export function ignored(args: object, fields: readonly string[], why: string): string[] {
  return Object.entries(args)
    .filter(([name, value]) => fields.includes(name) && (Array.isArray(value) ? value.length > 0 : value))
    .map(([name]) => `\`${name}\` was ignored: ${why}.`);
}

export function lowered(name: string, given: number | undefined, most: number): string[] {
  return given !== undefined && given > most ? [`\`${name}\` was lowered to its limit, ${most}.`] : [];
}

/** A result in JSON stays one JSON value. Any other gets a text of its own, which a long result cannot push out. */
export function withWarnings(result: ToolResult, warnings: readonly string[] = []): ToolResult {
  if (warnings.length === 0) return result;
  const { parts, details = {} } = result;
  // An MCP server's result may have `warnings` of its own.
  const canHold = isObject(details) && !("warnings" in details);
  const warned = canHold ? { warnings, ...details } : details;
  const isJson =
    canHold && parts.length === 1 && parts[0]?.type === "text" && parts[0].text === JSON.stringify(details);
  const text = isJson ? JSON.stringify(warned) : warnings.map((warning) => `Warning: ${warning}`).join("\n");
  return { ...result, details: warned, parts: [...(isJson ? [] : parts), { type: "text", text }] };
}
