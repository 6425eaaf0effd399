import { z } from "zod";
import { limits } from "../../../../limits/index.ts";
import { editFile } from "../../../workspace/protocol.ts";
import { defineTool, errorResult, textResult } from "../tool.ts";
import { ignored } from "../warnings.ts";
import { PATH_ALIASES } from "./arguments.ts";
import { ownWorkspace } from "./workspace.ts";

const replacement = z.object({ oldText: z.string().min(1), newText: z.string() });

export const editTool = defineTool({
  name: "edit",
  brief: { description: "Replace oldText, found once in the file, with newText.", parameters: ["oldText", "newText"] },
  description: "Replace oldText, which must be in the file exactly once, with newText. For several pieces use edits.",
  parameters: replacement.partial().extend({
    path: z.string(),
    edits: z.array(replacement).max(limits.editsPerCall).optional(),
  }),
  aliases: { ...PATH_ALIASES, old_string: "oldText", new_string: "newText" },
  verbatim: ["newText", "edits"],
  warnings: (args) => (args.oldText === undefined ? ignored(args, ["newText"], "it has no `oldText`") : []),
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
