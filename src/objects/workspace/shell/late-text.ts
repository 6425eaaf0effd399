import { messageOf } from "../../../refusal.ts";
import { Failure, Unsupported } from "./programs/errors.ts";
import type { Process } from "./programs/process.ts";
import {
  type Command,
  commandOf,
  groupOf,
  literalOf,
  nodesOf,
  parse,
  type Simple,
  type Statement,
  statementOf,
} from "./syntax.ts";

/**
 * The interpreter would run the text of `eval`, `let` and `source` without rewriting it. So each becomes a call of
 * `__fill` and an empty block, which that call fills with the rewritten text.
 */
export class LateText {
  readonly #groups: Command[] = [];
  readonly #rewrite: (statements: Statement[], isMerged: boolean) => void;

  constructor(rewrite: (statements: Statement[], isMerged: boolean) => void) {
    this.#rewrite = rewrite;
  }

  replace(command: Simple): Command {
    if (command.assignments.length > 0) return commandOf(`__refuse "an assignment before ${literalOf(command.name)}"`);
    const block = groupOf([]);
    // It gives the last exit code again, for the text's `$?`.
    const [call] = parse(`__fill $? ${this.#groups.push(block) - 1} ${literalOf(command.name)} && :`) as [Statement];
    const fill = call.pipelines[0]?.commands[0] as Simple;
    fill.args.push(...command.args);
    return groupOf([call, statementOf(block)], command.redirections);
  }

  async fill(process: Process): Promise<void> {
    const [exitCode, at, name = "", ...args] = process.args;
    const body = await this.#statementsOf(process, name, args[0] === "--" ? args.slice(1) : args).catch((error) => {
      if (error instanceof Unsupported) throw error;
      process.warn(messageOf(error));
      return parse(`__decode ${error instanceof Failure ? error.exitCode : 2}`);
    });
    Object.assign(this.#groups[Number(at)] as Command, { body: body.length > 0 ? body : parse(":") });
    process.exitCode = Number(exitCode);
  }

  async #statementsOf(process: Process, name: string, args: string[]): Promise<Statement[]> {
    const isFile = name === "source" || name === ".";
    const text = isFile
      ? await process.read(args[0] ?? "")
      : name === "let"
        ? `[[ $((${args.join(", ")})) != 0 ]]`
        : args.join(" ");
    const statements = parse(text);
    const returns = (node: unknown): number =>
      nodesOf<Simple>(node, "SimpleCommand").filter((it) => literalOf(it.name) === "return").length;
    const functions = statements
      .flatMap((it) => it.pipelines[0]?.commands ?? [])
      .filter((it) => it.type === "FunctionDef");
    const needsBuiltin = isFile && (args.length > 1 || returns(statements) > returns(functions));
    const written = JSON.stringify(statements);
    for (const node of nodesOf<{ parameter: string }>(statements, "ParameterExpansion")) {
      if (!isFile || !/^BASH_SOURCE(\[0\])?$/.test(node.parameter)) continue;
      node.parameter = `__source${this.#groups.length}`;
      await process.shell.assignShellVariable?.(node.parameter, args[0] as string);
    }
    this.#rewrite(statements, process.isMerged);
    if (!needsBuiltin) return statements;
    if (JSON.stringify(statements) !== written)
      throw new Unsupported(`sourcing ${args[0]} with arguments or a return outside a function`);
    return parse(`source ${args.map((it) => `'${it.replaceAll("'", "'\\''")}'`).join(" ")}`);
  }
}
