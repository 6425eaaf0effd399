import { z } from "zod";
import { limits } from "../../../../limits/index.ts";
import { editFile } from "../../../workspace/protocol.ts";
import { defineTool, errorResult, textResult } from "../tool.ts";
import { pathArgument, withAliases } from "./arguments.ts";
import { ownWorkspace } from "./workspace.ts";

const replacement = z.object({
  oldText: z.string().min(1).describe("The exact text to replace. It must be in the file once."),
  newText: z.string().describe("What takes its place. Empty deletes it."),
});

export const editTool = defineTool({
  name: "edit",
  description:
    "Replace exact pieces of text in a file of the workspace. Give oldText and newText for one piece, or edits " +
    "for several. Each is looked for in the file as it was. If one does not match, nothing changes.",
  parameters: withAliases(
    replacement.partial().extend({
      path: pathArgument,
      edits: z.array(withAliases(replacement)).max(limits.editsPerCall).optional(),
    }),
  ),
  verbatim: ["newText", "new_string", "edits"],
  repeatable: false,
  async execute({ path: written, oldText, newText, edits: listed = [] }, { session, signal }) {
    const edits = oldText !== undefined && newText !== undefined ? [...listed, { oldText, newText }] : listed;
    if (edits.length === 0 || (oldText !== undefined && newText === undefined))
      return errorResult("Give both oldText and newText, or a list of them in edits.");
    const request = { path: written, edits, by: session.state.key };
    const { path, sizeBytes } = await session.ask(ownWorkspace(session), editFile, request, signal);
    const text = `Replaced ${edits.length} ${edits.length === 1 ? "piece" : "pieces"} of text in ${path}.`;
    return { ...textResult(text), details: { path, sizeBytes } };
  },
});
