import { z } from "zod";
import { limits } from "../../../../limits/index.ts";
import { Refusal } from "../../../../refusal.ts";
import { imageTypeOf } from "../../../../text/images.ts";
import { listFiles, readFile } from "../../../workspace/protocol.ts";
import { asText } from "../../../workspace/text.ts";
import { defineTool, type ToolResult, textResult } from "../tool.ts";
import { pathArgument, withAliases } from "./arguments.ts";
import { readableBy } from "./workspace.ts";

/** Leaves room for the note on how to go on, so that a page of a file is never cut again. */
const PAGE_CHARS = limits.resultChars - 500;

interface Range {
  offset?: number | undefined;
  limit?: number | undefined;
}

export const readTool = defineTool({
  name: "read",
  description:
    "Read a text file or an image in the workspace. A folder's path lists the files below it; use . for all. " +
    "Sub-agents of your own agent share your workspace. One that is sandboxed, or runs as another agent, " +
    "has its own: give its sessionKey to read the files that it wrote.",
  parameters: withAliases(
    z.object({
      path: pathArgument,
      offset: z.int().min(0).optional().describe("The first line to read, counted from 1."),
      limit: z.int().min(0).optional().describe("How many lines to read."),
      sessionKey: z.string().max(limits.sessionKeyChars).optional().describe("The sub-agent whose file this is."),
    }),
  ),
  repeatable: true,
  parallel: true,
  async execute({ path, sessionKey, ...range }, { session }) {
    const { workspace, writtenBy } = await readableBy(session, sessionKey);
    try {
      const file = await session.ask(workspace, readFile, { path, writtenBy });
      return showFile(file.path, file.bytes, range);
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
  },
});

function showFile(path: string, bytes: Uint8Array, range: Range): ToolResult {
  const text = asText(bytes);
  if (text !== undefined) return text === "" ? textResult("(empty file)") : showLines(path, text, range);
  const mediaType = imageTypeOf(bytes);
  if (!mediaType) return textResult(`${path} has ${bytes.length} bytes, and is neither UTF-8 text nor an image.`, true);
  if (bytes.length > limits.imageBytes)
    return textResult(`${path} is an image of more than ${limits.imageBytes} bytes, too large to show.`, true);
  const caption = { type: "text", text: `${path} (${mediaType})` } as const;
  return { parts: [caption, { type: "image", mediaType, base64: bytes.toBase64() }], isError: false };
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
