import type { Bash } from "just-bash/browser";
import { NULL_DEVICE } from "./scratch.ts";

type Statement = ReturnType<Bash["transform"]>["ast"]["statements"][number];

const LOOPS = new Set<unknown>(["While", "Until", "For", "CStyleFor"]);

/**
 * Makes each round of a loop open a file, which is where the shell can be paused. The body goes into a group with
 * a redirection of its own, since a further command would change `$?`.
 */
export function openFileInEachRound(bash: Bash): void {
  const [{ sourceText, ...template }] = bash.transform(`{ :; } 255<${NULL_DEVICE}`).ast.statements as [Statement];
  const grouped = (body: unknown): Statement => {
    const statement = structuredClone(template);
    Object.assign(statement.pipelines[0]?.commands[0] as object, { body });
    return statement;
  };
  const visit = (node: unknown): void => {
    if (typeof node !== "object" || node === null) return;
    for (const child of Object.values(node)) visit(child);
    if ("type" in node && "body" in node && LOOPS.has(node.type)) node.body = [grouped(node.body)];
  };
  bash.registerTransformPlugin({
    name: "pausable-loops",
    transform({ ast }) {
      visit(ast);
      return { ast };
    },
  });
}
