import { MERGED } from "./programs/process.ts";
import { NULL_DEVICE } from "./scratch.ts";
import {
  bodiesOf,
  type Command,
  commandOf,
  groupOf,
  literalOf,
  nodesOf,
  type Pipeline,
  type Simple,
  type Statement,
  statementOf,
} from "./syntax.ts";

type Definition = Extract<Command, { type: "FunctionDef" }>;

/** Those that can write output after an error. */
const INTERLEAVING =
  /^(cat|ls|[ef]?grep|rg|sed|head|tail|wc|find|xargs|stat|cut|nl|tac|diff|(md5|sha(1|256|512))sum|(ba)?sh|eval|source|\.|(?!\/(usr|bin)\/).*\/.*)$/;

/** Gives the commands that write to these statements' output, and those before them in a pipe, a first redirection. */
export function redirectEach(statements: Statement[], ofLast: string, ofOthers: string): void {
  const [last = [], others = []] = [ofLast, ofOthers].map((written) => commandOf(`: ${written}`).redirections);
  const visit = ({ pipelines }: Statement): void => {
    for (const { commands, pipeStderr } of pipelines) {
      for (const [at, command] of commands.entries()) {
        const isLast = at === commands.length - 1;
        if (command.type === "FunctionDef" || (command.type === "SimpleCommand" && !command.name) || pipeStderr?.[at])
          continue;
        const onlyReads = command.redirections.every(({ operator }) => operator.startsWith("<"));
        if (isLast && onlyReads) bodiesOf(command).forEach(visit);
        command.redirections = [...(isLast ? last : others), ...command.redirections];
      }
    }
  };
  statements.forEach(visit);
}

/** Whether a command's output and errors go to one place, where their order shows. */
function isMerged({ redirections }: Command): boolean {
  const places: Record<string, unknown> = { 1: "output", 2: "errors" };
  for (const { fd, operator, target } of redirections) {
    const name = target.type === "Word" ? literalOf(target) : undefined;
    const place = operator === ">&" ? places[name ?? ""] : name === NULL_DEVICE ? undefined : target;
    if (operator.startsWith("&>")) places[1] = places[2] = place;
    else if (operator.startsWith(">")) places[fd ?? 1] = place;
  }
  return places[1] !== undefined && places[1] === places[2];
}

/**
 * The interpreter puts all of a command's output before all of its errors. So the two are merged further in: at each
 * command of a block, in a second copy of a function, and by a program itself, which a last argument tells to.
 * `defined` gathers the functions of all of a script's texts.
 */
export function mergeInOrder(statements: Statement[], defined: Set<string>): void {
  const pipelines = (): Pipeline[] => nodesOf<Pipeline>(statements, "Pipeline");
  const commands = (): Command[] => pipelines().flatMap((it) => it.commands);
  for (const pipeline of pipelines()) {
    for (const [at, command] of pipeline.commands.entries())
      if (pipeline.pipeStderr?.[at]) command.redirections.push(...commandOf(": 2>&1").redirections);
    pipeline.pipeStderr = undefined;
  }
  for (const command of commands().filter(isMerged)) redirectEach(bodiesOf(command), "2>&1", "");
  const calls = (): Simple[] => nodesOf<Simple>(statements, "SimpleCommand").filter(isMerged);
  const functions = new Set(nodesOf<Definition>(statements, "FunctionDef").map(({ name }) => name));
  for (const name of functions) defined.add(name);
  if (calls().some(({ name }) => functions.has(literalOf(name) ?? "")))
    for (const pipeline of pipelines()) pipeline.commands = pipeline.commands.map(withMergedCopy);
  for (const call of calls()) {
    const name = literalOf(call.name) ?? "";
    if (functions.has(name)) call.name = commandOf(`__merged_${name}`).name;
    else if (INTERLEAVING.test(name) && !defined.has(name)) call.args.push(...commandOf(`: ${MERGED}`).args);
  }
}

function withMergedCopy(command: Command): Command {
  if (command.type !== "FunctionDef") return command;
  const copy = { ...structuredClone(command), name: `__merged_${command.name}` };
  redirectEach(bodiesOf(copy.body), "2>&1", "");
  if (JSON.stringify(copy).includes("FUNCNAME"))
    copy.body = commandOf<"Group">("{ __refuse 'FUNCNAME in a function whose errors are merged with its output'; }");
  return groupOf([statementOf(command), statementOf(copy)]);
}
