import { z } from "zod";
import { hideSecrets } from "../../../config/secrets.ts";
import type { Run } from "../../../objects/session/state.ts";
import { defineTool, errorResult, jsonResult, type Tool } from "../../../objects/session/tools/tool.ts";
import { parseResult } from "../../../text/output-schema.ts";

/** Swarm's way to give a typed result. A last message that fits the schema does as well. */
export const structuredOutputTool: Tool = defineTool({
  name: "structured_output",
  description: "Give your result, once, in place of JSON in your last message. It must fit the same JSON Schema.",
  parameters: z.object({ result: z.unknown() }),
  verbatim: "all",
  essential: true,
  available: ({ run }) => run?.extras.isCollector === true && run.extras.outputSchema !== undefined,
  apply({ result }, { session }) {
    const { extras } = session.run as Run;
    if (extras.typed) return errorResult("Your result has been recorded already. End your turn.");
    const parse = (text: string) => parseResult(extras.outputSchema as object, hideSecrets(text, session.tenant));
    const asGiven = parse(JSON.stringify(result ?? null));
    // Models often write an object as a string of JSON.
    const typed = "problem" in asGiven && typeof result === "string" ? parse(result) : asGiven;
    if ("problem" in typed) return errorResult(`The result does not fit its schema: ${typed.problem}`);
    session.updateRun({ extras: { ...extras, typed } });
    return jsonResult({ status: "recorded" });
  },
});
