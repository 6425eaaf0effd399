import { z } from "zod";
import { writeFile } from "../../../workspace/protocol.ts";
import { defineTool, textResult } from "../tool.ts";
import { PATH_ALIASES } from "./arguments.ts";
import { ownWorkspace } from "./workspace.ts";

export const writeTool = defineTool({
  name: "write",
  description: "Create or replace a file in the workspace.",
  parameters: z.object({ path: z.string(), content: z.string() }),
  aliases: PATH_ALIASES,
  verbatim: ["content"],
  repeatable: true,
  async execute(args, { session, signal }) {
    const file = { path: args.path, bytes: new TextEncoder().encode(args.content), by: session.state.key };
    const { path, sizeBytes } = await session.ask(ownWorkspace(session), writeFile, file, signal);
    return { ...textResult(`Wrote ${sizeBytes} bytes to ${path}.`), details: { path, sizeBytes } };
  },
});
