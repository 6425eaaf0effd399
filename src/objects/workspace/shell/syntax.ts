import { Bash } from "just-bash/browser";

export type Statement = ReturnType<Bash["transform"]>["ast"]["statements"][number];
export type Pipeline = Statement["pipelines"][number];
export type Command = Pipeline["commands"][number];
export type Simple = Extract<Command, { type: "SimpleCommand" }>;
export type Word = Simple["args"][number];

let parser: Bash | undefined;

export function parse(source: string): Statement[] {
  parser ??= new Bash({ commands: [], defenseInDepth: false });
  return parser.transform(source).ast.statements;
}

export function commandOf<Kind extends Command["type"] = "SimpleCommand">(
  source: string,
): Extract<Command, { type: Kind }> {
  return parse(source)[0]?.pipelines[0]?.commands[0] as Extract<Command, { type: Kind }>;
}

export function statementOf(command: Command): Statement {
  const pipeline: Pipeline = { type: "Pipeline", commands: [command], negated: false };
  return { type: "Statement", pipelines: [pipeline], operators: [], background: false };
}

export function groupOf(body: Statement[], redirections: Simple["redirections"] = []): Command {
  return { type: "Group", body, redirections };
}

/** The text of a word that has no quotes and no expansions. */
export function literalOf(word: Word | null | undefined): string | undefined {
  const texts = word?.parts.map((part) => (part.type === "Literal" ? part.value : undefined));
  return texts?.includes(undefined) ? undefined : texts?.join("");
}

/** The nodes of one type below `node`, the inner ones first. With `isOwn`, not those of other statements. */
export function nodesOf<Node>(node: unknown, type: string, isOwn = false, found: Node[] = []): Node[] {
  if (typeof node !== "object" || node === null) return found;
  const own = "type" in node && node.type;
  if (isOwn && own === "Statement") return found;
  for (const child of Object.values(node)) nodesOf(child, type, isOwn, found);
  if (own === type) found.push(node as Node);
  return found;
}

export function bodiesOf(command: Command): Statement[] {
  if (command.type === "If")
    return [...command.clauses.flatMap((it) => [...it.condition, ...it.body]), ...(command.elseBody ?? [])];
  if (command.type === "Case") return command.items.flatMap((item) => item.body);
  if (command.type === "FunctionDef" || !("body" in command)) return [];
  return "condition" in command && Array.isArray(command.condition)
    ? [...command.condition, ...command.body]
    : command.body;
}
