import { z } from "zod";
import { patchFiles } from "../../../workspace/protocol.ts";
import { defineTool, jsonResult } from "../tool.ts";
import { ownWorkspace } from "./workspace.ts";

const DESCRIPTION = `Add, change, move and delete several files of the workspace at once: all of it, or nothing.
*** Begin Patch
*** Add File: notes/new.md
+each line of the new file
*** Update File: src/a.txt
*** Move to: src/b.txt
@@ a line somewhere above the change
 an unchanged line
-a line to remove
+a line to add
*** Delete File: old.txt
*** End Patch
"Move to" and the text after "@@" are optional. Each "@@" starts a hunk; hunks go in the file's order. "*** End of File" after a hunk ties it to the file's end.`;

export const applyPatchTool = defineTool({
  name: "apply_patch",
  description: DESCRIPTION,
  brief: { description: "Change several files with one *** Begin Patch text." },
  rare: true,
  parameters: z.object({ input: z.string().describe("The patch, from *** Begin Patch to *** End Patch.") }),
  available: (session) => session.config.tools.exec.applyPatch.enabled,
  repeatable: false,
  async execute({ input }, { session, signal }) {
    const request = { patch: input, by: session.state.key };
    const { added, modified, deleted } = await session.ask(ownWorkspace(session), patchFiles, request, signal);
    return jsonResult({ summary: { added, modified, deleted } });
  },
});
