import { Buffer } from "node:buffer";
import { isDeepStrictEqual } from "node:util";
import type { CallToolResult } from "@modelcontextprotocol/client";
import { type ContentPart, textParts } from "../../api/entries.ts";
import { limits } from "../../limits/index.ts";
import type { ToolResult } from "../../objects/session/tools/tool.ts";
import { imageTypeOf } from "../../text/images.ts";

export function toToolResult({ content, structuredContent, isError = false }: CallToolResult): ToolResult {
  const parts = content.map(toPart);
  const texts = parts.flatMap((part) => (part.type === "text" ? part.text : []));
  if (structuredContent !== undefined && !repeats(texts, structuredContent))
    parts.push(...textParts(JSON.stringify(structuredContent)));
  if (parts.length === 0) parts.push(...textParts("(no output)"));
  return { parts, isError, details: structuredContent ?? { content } };
}

/** Whether the texts hold the data already. The protocol asks a server to repeat it there, but many only sum it up. */
function repeats(texts: string[], data: unknown): boolean {
  const spellings = [JSON.stringify(data), JSON.stringify(data, null, 2)];
  if (typeof data === "object" && texts.some((text) => spellings.some((it) => text.includes(it)))) return true;
  // The Python SDK wraps what is not an object in `result`, and writes each item of a list as a text of its own.
  const { result, ...others } = Object(data);
  const value = result !== undefined && Object.keys(others).length === 0 ? result : data;
  if (texts.some((text) => spells(text, data) || spells(text, value))) return true;
  return Array.isArray(value) && value.length > 0 && value.every((item, index) => spells(texts[index], item));
}

function spells(text: string | undefined, value: unknown): boolean {
  try {
    return text === value || isDeepStrictEqual(JSON.parse(text ?? ""), value);
  } catch {
    return false;
  }
}

function toPart(block: CallToolResult["content"][number]): ContentPart {
  if (block.type === "image" && block.data.length * 0.75 <= limits.imageBytes) {
    const bytes = Buffer.from(block.data, "base64");
    const mediaType = imageTypeOf(bytes);
    if (mediaType) return { type: "image", mediaType, base64: bytes.toString("base64") };
  }
  return { type: "text", text: describe(block) };
}

function describe(block: CallToolResult["content"][number]): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "resource_link":
      return `[${block.name}](${block.uri}) ${block.description ?? ""}`.trim();
    case "resource":
      return `${block.resource.uri}\n${"text" in block.resource ? block.resource.text : "[binary data, not shown]"}`;
    default:
      return `[${block.type} of the type ${block.mimeType}, which cannot be shown]`;
  }
}
