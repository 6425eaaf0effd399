import { z } from "zod";
import type { Address } from "../../../../actor/address.ts";
import { limits } from "../../../../limits/index.ts";
import { Refusal } from "../../../../refusal.ts";
import { imageTypeOf } from "../../../../text/images.ts";
import { listFiles, readFile } from "../../../workspace/protocol.ts";
import { asText } from "../../../workspace/text.ts";
import type { Session } from "../../session.ts";
import { defineTool, type ToolResult, textResult } from "../tool.ts";
import { ignored, withWarnings } from "../warnings.ts";
import { PATH_ALIASES } from "./arguments.ts";
import { readableBy } from "./workspace.ts";

/** Leaves room for the note on how to go on, so that a page of a file is never cut again. */
const PAGE_CHARS = limits.resultChars - 500;

interface Range {
  offset?: number | undefined;
  limit?: number | undefined;
}

export const readTool = defineTool({
  name: "read",
  description: "Read a workspace file, image or document, or list a folder (. for all).",
  parameters: z.object({
    path: z.string(),
    offset: z.int().min(0).optional().describe("First line, from 1"),
    limit: z.int().min(0).optional().describe("Lines"),
    sessionKey: z.string().max(limits.sessionKeyChars).optional().describe("For a sub-agent with its own workspace"),
  }),
  mainParameters: ["path", "offset"],
  aliases: PATH_ALIASES,
  repeatable: true,
  parallel: true,
  async execute({ path, sessionKey, ...range }, { session, signal }) {
    return readFrom(session, await readableBy(session, sessionKey), path, range, signal);
  },
});

/** Shows a file of a workspace, or lists a folder. */
export async function readFrom(
  session: Session,
  { workspace, writtenBy }: { workspace: Address; writtenBy?: string },
  path: string,
  range: Range,
  signal: AbortSignal,
): Promise<ToolResult> {
  try {
    const file = await session.ask(workspace, readFile, { path, writtenBy });
    const text = await session.parts.files?.readDocument(session, file.path, file.bytes, signal);
    return text === undefined ? showFile(file.path, file.bytes, range) : showLines(path, text || "(no text)", range);
  } catch (error) {
    if (!(error instanceof Refusal && error.type === "is_folder")) throw error;
    const { data } = await session.ask(workspace, listFiles, {
      under: path,
      writtenBy,
      limit: limits.workspaceEntries,
    });
    const listing = data.map((file) => `${file.path} (${file.sizeBytes} bytes)`).join("\n");
    return showLines(path, listing || "(no files)", range);
  }
}

function showFile(path: string, bytes: Uint8Array, range: Range): ToolResult {
  const text = asText(bytes);
  if (text !== undefined) return text === "" ? textResult("(empty file)") : showLines(path, text, range);
  const mediaType = imageTypeOf(bytes);
  if (!mediaType) return textResult(`${path} has ${bytes.length} bytes, and is neither UTF-8 text nor an image.`, true);
  if (bytes.length > limits.imageBytes)
    return textResult(`${path} is an image of more than ${limits.imageBytes} bytes, too large to show.`, true);
  const caption = { type: "text", text: `${path} (${mediaType})` } as const;
  const image = { type: "image", mediaType, base64: bytes.toBase64() } as const;
  return withWarnings(
    { parts: [caption, image], isError: false },
    ignored(range, ["offset", "limit"], "an image has no lines"),
  );
}

function showLines(path: string, text: string, range: Range): ToolResult {
  const first = range.offset || 1;
  const last = first - 1 + Math.min(range.limit || Infinity, limits.readLines);
  let content = "";
  let lines = 0;
  let shownThrough = first - 1;
  for (const [line] of text.matchAll(/[^\n]*\n|[^\n]+/g)) {
    const isNext = ++lines === shownThrough + 1 && lines <= last;
    if (!isNext || (content !== "" && content.length + line.length > PAGE_CHARS)) continue;
    content += line;
    shownThrough = lines;
  }
  if (first > lines) return textResult(`offset ${first} is past the end of ${path}, which has ${lines} lines.`, true);
  const more = `\n[Lines ${first}-${shownThrough} of ${lines}. Go on with offset=${shownThrough + 1}.]`;
  return { ...textResult(shownThrough < lines ? content + more : content), details: { path, content, lines } };
}
