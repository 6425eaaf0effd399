import { z } from "zod";
import { hasOutputs, pageOf, readOutput } from "../outputs.ts";
import { defineTool, errorResult, type Tool, textResult } from "./tool.ts";

export const readMoreTool: Tool = defineTool({
  name: "read_more",
  description: "Read on in a result that was cut. Its mark gives the id and the offset.",
  parameters: z.object({ id: z.coerce.number().int(), offset: z.coerce.number().int().min(0).default(0) }),
  essential: true,
  available: hasOutputs,
  apply({ id, offset }, { session }) {
    const text = readOutput(session, id);
    if (text === undefined) return errorResult(`No result was cut under the id ${id}.`);
    if (offset >= text.length) return errorResult(`That result has only ${text.length} characters.`);
    return textResult(pageOf(text, id, offset));
  },
});
