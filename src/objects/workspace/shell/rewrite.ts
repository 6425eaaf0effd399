import type { Bash } from "just-bash/browser";
import { NULL_DEVICE, OUTLETS } from "./scratch.ts";
import {
  type Command,
  commandOf,
  groupOf,
  literalOf,
  nodesOf,
  type Pipeline,
  parse,
  type Simple,
  type Statement,
  statementOf,
  type Word,
} from "./syntax.ts";

type Plugin = Parameters<Bash["registerTransformPlugin"]>[0];
type Node = Record<string, unknown>;

const FUNCTIONS = `__run() { [[ $# = 0 ]] && return; local __name=$1; shift; "$__name" "$@"; }
__folders() { local __it __none=$1; shift; __found=(); for __it; do if [[ -d $__it ]]; then __found+=("\${__it%/}/"); fi; done
  if [[ \${#__found[@]} = 0 ]] && ! shopt -q nullglob; then __found=("$__none"); fi; }`;

/** What the interpreter would get wrong, and no rewriting mends. */
function lackOf(command: Command): string | undefined {
  const own = (type: string): Node[] => nodesOf<Node>(command, type, true);
  if (own("ArithNumber").some(({ value }) => Number(value) >= Number.MAX_SAFE_INTEGER)) return "arithmetic beyond 2^53";
  const hasBits = own("ArithBinary").some(({ operator }) => /^(&|\||\^|>>)$/.test(String(operator)));
  if (hasBits && own("ArithNumber").some(({ value }) => Number(value) >= 2 ** 31))
    return "a bit operation beyond 31 bits";
  if (command.type !== "SimpleCommand" && command.type !== "For") return undefined;
  const words = command.type === "For" ? (command.words ?? []) : command.args;
  if (words.some(({ parts }) => parts.some((it) => it.type === "Glob" && /^[!@+?*]\(/.test(it.pattern))))
    return "an extended glob for files";
  const isExec = command.type === "SimpleCommand" && literalOf(command.name) === "exec" && command.args.length === 0;
  const movesOutput = ({ fd, fdVariable, operator, target }: Simple["redirections"][number]): boolean =>
    !fdVariable &&
    operator.includes(">") &&
    ((fd ?? 1) === 1 || (fd === 2 && (target.type !== "Word" || literalOf(target) !== NULL_DEVICE)));
  if (isExec && command.redirections.some(movesOutput)) return "redirecting the shell's own output with exec";
  return undefined;
}

/** The interpreter shifts in 32 bits, and runs `$(…)` inside arithmetic without the script's variables and folder. */
function mendArithmetic(command: Command): Statement[] {
  const before: Statement[] = [];
  for (const whole of nodesOf<Node>(command, "ArithmeticExpression", true)) {
    const shifts = nodesOf<Node>(whole, "ArithBinary").filter(({ operator }) => operator === "<<");
    const substitutions = nodesOf<Node>(whole, "ArithCommandSubst");
    for (const node of shifts) {
      const power = { type: "ArithBinary", operator: "**", left: { type: "ArithNumber", value: 2 }, right: node.right };
      Object.assign(node, { operator: "*", right: power });
    }
    for (const node of substitutions) {
      const name = `__number${before.length}`;
      before.push(...mend(parse(`${name}=$( ${node.command}\n) || :`)));
      Object.assign(node, { type: "ArithVariable", name });
    }
    if (shifts.length + substitutions.length > 0) whole.originalText = undefined;
  }
  return before;
}

/** The interpreter drops the slash that ends a glob, and so matches files too. */
function mendFolderGlobs(command: Command): Statement[] {
  const arrays = command.type === "SimpleCommand" ? [command.args, ...command.assignments.map((it) => it.array)] : [];
  const before: Statement[] = [];
  for (const word of (command.type === "For" ? [command.words] : arrays).flatMap((words) => words ?? [])) {
    const last = word.parts.at(-1);
    if (last?.type !== "Literal" || !last.value.endsWith("/") || !word.parts.some(({ type }) => type === "Glob"))
      continue;
    const call = commandOf("__folders");
    const unmatched = word.parts.map((part) =>
      part.type === "Glob" ? ({ type: "SingleQuoted", value: part.pattern } as const) : part,
    );
    call.args = [{ ...word, parts: unmatched }, { ...word }];
    const name = `__found${before.length}`;
    before.push(statementOf(call), ...parse(`${name}=("\${__found[@]}")`));
    word.parts = (commandOf(`: "\${${name}[@]}"`).args[0] as Word).parts;
  }
  return before;
}

/** The interpreter's `read` takes each byte for a character. */
function mendRead(command: Simple): Command {
  const words = command.args.map((word) => literalOf(word) ?? "?");
  const isRead = literalOf(command.name) === "read";
  const takesValue = isRead ? /^-\w*[dnNptu]$/ : /^-\w*[dnOsu]$/;
  const names = words.filter((word, at) => /^[a-zA-Z_]\w*$/.test(word) && !takesValue.test(words[at - 1] ?? ""));
  const array = !isRead || words.some((word) => /^-\w*a$/.test(word)) ? (names[0] ?? "MAPFILE") : undefined;
  const call = array ? `__decode_array $? ${array} "\${${array}[@]}"` : `__decode $? ${names.join(" ") || "REPLY"}`;
  const body = parse(`: && :; ${call}`);
  Object.assign(body[0]?.pipelines[0] as Pipeline, { commands: [command] });
  return groupOf(body);
}

function mendCommand(command: Command): Command {
  const lack = lackOf(command);
  if (lack) return commandOf(`__refuse "${lack}"`);
  const before = [...mendArithmetic(command), ...mendFolderGlobs(command)];
  let mended = command;
  if (command.type === "SimpleCommand" && command.name) {
    const name = literalOf(command.name);
    if (/^(read|mapfile|readarray)$/.test(name ?? "")) mended = mendRead(command);
    // The interpreter does not split a command's name into words.
    const isSplit =
      command.name.parts.some(({ type }) => type === "ParameterExpansion" || type === "CommandSubstitution") ||
      nodesOf<Node>(command.name, "ParameterExpansion", true).some(({ parameter }) => String(parameter).includes("@"));
    const helper = isSplit ? "__run" : /^(?!\/(usr|bin)\/).*\//.test(name ?? "") && "__script";
    if (helper) Object.assign(command, { name: commandOf(helper).name, args: [command.name, ...command.args] });
  } else if (command.type !== "FunctionDef" && command.type !== "SimpleCommand") {
    // Otherwise all of its output would come before all of its errors.
    const last = command.redirections.at(-1);
    if (last?.fd === 2 && last.operator === ">&" && literalOf(last.target as Word) === "1")
      redirectEach(bodiesOf(command), "2>&1", "");
  }
  return before.length > 0 ? groupOf([...before, statementOf(mended)]) : mended;
}

function mend(statements: Statement[]): Statement[] {
  for (const pipeline of nodesOf<Pipeline>(statements, "Pipeline"))
    pipeline.commands = pipeline.commands.map(mendCommand);
  return statements;
}

/** Under `set -e`, the interpreter ends the script at a failure inside the left side of `&&` or `||`. */
function shieldConditions(statements: Statement[]): void {
  const functions = new Set(["__run", ...nodesOf<Node>(statements, "FunctionDef").map(({ name }) => name)]);
  const hasInside = (command: Command): boolean =>
    command.type === "SimpleCommand" ? functions.has(literalOf(command.name)) : bodiesOf(command).length > 0;
  for (const { pipelines } of nodesOf<Statement>(statements, "Statement")) {
    for (const pipeline of pipelines.slice(0, -1).filter(({ commands }) => commands.some(hasInside))) {
      const shield = commandOf<"If">("if :; then :; else __decode $? && :; fi");
      Object.assign(shield.clauses[0]?.condition[0] as Statement, { pipelines: [{ ...pipeline }] });
      Object.assign(pipeline, { commands: [shield], negated: false, pipeStderr: undefined });
    }
  }
}

function bodiesOf(command: Command): Statement[] {
  if (command.type === "If")
    return [...command.clauses.flatMap((it) => [...it.condition, ...it.body]), ...(command.elseBody ?? [])];
  if (command.type === "Case") return command.items.flatMap((item) => item.body);
  if (command.type === "FunctionDef" || !("body" in command)) return [];
  return "condition" in command && Array.isArray(command.condition)
    ? [...command.condition, ...command.body]
    : command.body;
}

/** Gives the commands that write to these statements' output, and those before them in a pipe, a first redirection. */
function redirectEach(statements: Statement[], ofLast: string, ofOthers: string): void {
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

/** Makes each round of a loop open a file, which is where the shell can be paused. A further command would change `$?`. */
function pauseLoops(statements: Statement[]): void {
  const { redirections } = commandOf(`: 255<${NULL_DEVICE}`);
  for (const type of ["While", "Until", "For", "CStyleFor"])
    for (const loop of nodesOf<{ body: Statement[] }>(statements, type))
      loop.body = [statementOf(groupOf(loop.body, redirections))];
}

/** Works around the interpreter's faults in one script and the scripts that it starts. */
export function rewriter({ pausesLoops }: { pausesLoops: boolean }): Plugin {
  let isOutermost = true;
  return {
    name: "rewriter",
    transform({ ast }) {
      const statements = mend(ast.statements);
      const names = new Set(nodesOf<Simple>(statements, "SimpleCommand").map(({ name }) => literalOf(name)));
      if (names.has("set")) shieldConditions(statements);
      // After `exec`, the output may be meant for another place.
      if (isOutermost && !names.has("exec"))
        redirectEach(statements, `>>${OUTLETS.stdout} 2>>${OUTLETS.stderr}`, `2>>${OUTLETS.stderr}`);
      isOutermost = false;
      if (pausesLoops) pauseLoops(statements);
      if (names.has("__run") || names.has("__folders")) statements.unshift(...parse(FUNCTIONS));
      return { ast };
    },
  };
}
