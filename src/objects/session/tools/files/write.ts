import { z } from "zod";
import { writeFile } from "../../../workspace/protocol.ts";
import { defineTool, textResult } from "../tool.ts";
import { pathArgument, withAliases } from "./arguments.ts";
import { ownWorkspace } from "./workspace.ts";

export const writeTool = defineTool({
  name: "write",
  description: "Create a file in the workspace, or replace all of one. Missing folders are made.",
  parameters: withAliases(
    z.object({ path: pathArgument, content: z.string().describe("The whole text of the file.") }),
  ),
  verbatim: ["content"],
  repeatable: true,
  async execute(args, { session, signal }) {
    const file = { path: args.path, bytes: new TextEncoder().encode(args.content), by: session.state.key };
    const { path, sizeBytes } = await session.ask(ownWorkspace(session), writeFile, file, signal);
    return { ...textResult(`Wrote ${sizeBytes} bytes to ${path}.`), details: { path, sizeBytes } };
  },
});
