import type { Bash } from "just-bash/browser";
import { mendArithmetic } from "./arithmetic.ts";
import { LateText } from "./late-text.ts";
import { LIBRARY_PROGRAMS } from "./programs/library.ts";
import type { Program } from "./programs/process.ts";
import { NULL_DEVICE, OUTLETS } from "./scratch.ts";
import { mergeInOrder, redirectEach } from "./streams.ts";
import {
  bodiesOf,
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

/** The interpreter prefers these to a function of the same name. */
const BUILTINS =
  /^(dirs|pushd|popd|read|mapfile|readarray|declare|typeset|getopts|source|complete|compgen|compopt|local|shift)$/;

/** What the interpreter would get wrong, and no rewriting mends. */
function lackOf(command: Command): string | undefined {
  if (command.type === "FunctionDef" && BUILTINS.test(command.name)) return `a function named ${command.name}`;
  if (command.type !== "SimpleCommand" && command.type !== "For") return undefined;
  const words = command.type === "For" ? (command.words ?? []) : command.args;
  if (words.some(({ parts }) => parts.some((it) => it.type === "Glob" && /^[!@+?*]\(/.test(it.pattern))))
    return "an extended glob for files";
  if (command.type === "SimpleCommand" && literalOf(command.name) === "export" && literalOf(words[0]) === "-f")
    return "export -f";
  const isExec = command.type === "SimpleCommand" && literalOf(command.name) === "exec" && command.args.length === 0;
  const movesOutput = ({ fd, fdVariable, operator, target }: Simple["redirections"][number]): boolean =>
    !fdVariable &&
    operator.includes(">") &&
    ((fd ?? 1) === 1 || (fd === 2 && (target.type !== "Word" || literalOf(target) !== NULL_DEVICE)));
  if (isExec && command.redirections.some(movesOutput)) return "redirecting the shell's own output with exec";
  return undefined;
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

function comparesNumbers(word: Word | undefined): boolean {
  return /^-(eq|ne|[lg][te])$/.test(literalOf(word) ?? "");
}

/** The interpreter's `test` fails without a word on what is not a number. */
function mendTest(command: Simple): Command {
  // It takes an empty text for 0.
  const [{ operation }] = nodesOf(parse(`: "$\{_:-empty}"`), "ParameterExpansion") as [Node];
  for (const [at, word] of command.args.entries()) {
    const [quoted, ...more] = word.parts;
    const isOperand = [at - 1, at + 1].some((it) => comparesNumbers(command.args[it]));
    if (!isOperand || more.length > 0 || quoted?.type !== "DoubleQuoted" || quoted.parts.length !== 1) continue;
    const [part] = quoted.parts;
    if (part?.type === "ParameterExpansion" && !part.operation) Object.assign(part, { operation });
  }
  const body = parse(": || __tested $?");
  Object.assign(body[0]?.pipelines[0] as Pipeline, { commands: [{ ...command, redirections: [] }] });
  return groupOf(body, command.redirections);
}

function mendCommand(command: Command, late: LateText): Command {
  const lack = lackOf(command);
  if (lack) return commandOf(`__refuse "${lack}"`);
  const before = [...mendArithmetic(command, (it) => mend(it, late)), ...mendFolderGlobs(command)];
  let mended = command;
  if (command.type === "SimpleCommand" && command.name) {
    const name = literalOf(command.name);
    if (/^(read|mapfile|readarray)$/.test(name ?? "")) mended = mendRead(command);
    if (/^(eval|let|source|\.)$/.test(name ?? "")) mended = late.replace(command);
    const [first] = command.name.parts;
    const isTest = name === "test" || (first?.type === "Glob" && first.pattern === "[");
    if (isTest && command.args.some(comparesNumbers)) mended = mendTest(command);
    if (name === "wait" && command.args.length > 0)
      mended = commandOf("{ [[ ! -v __failed ]] || __refuse 'the exit code of a command with & that failed'; }");
    if (name === "wc" && command.redirections.some(({ operator }) => operator === "<"))
      command.assignments.push(...commandOf("__redirected=1").assignments);
    // The interpreter does not split a command's name into words.
    const isSplit =
      command.name.parts.some(({ type }) => type === "ParameterExpansion" || type === "CommandSubstitution") ||
      nodesOf<Node>(command.name, "ParameterExpansion", true).some(({ parameter }) => String(parameter).includes("@"));
    const helper = isSplit ? "__run" : /^(?!\/(usr|bin)\/).*\//.test(name ?? "") && "__script";
    if (helper) Object.assign(command, { name: commandOf(helper).name, args: [command.name, ...command.args] });
  }
  return before.length > 0 ? groupOf([...before, statementOf(mended)]) : mended;
}

function mend(statements: Statement[], late: LateText): Statement[] {
  for (const pipeline of nodesOf<Pipeline>(statements, "Pipeline"))
    pipeline.commands = pipeline.commands.map((command) => mendCommand(command, late));
  return statements;
}

/** Under `set -e`, the interpreter ends the script at a failure inside the left side of `&&` or `||`, or after `!`. */
function shieldConditions(statements: Statement[]): void {
  const functions = new Set(["__run", ...nodesOf<Node>(statements, "FunctionDef").map(({ name }) => name)]);
  const hasInside = (command: Command): boolean =>
    command.type === "SimpleCommand" ? functions.has(literalOf(command.name)) : bodiesOf(command).length > 0;
  for (const { pipelines } of nodesOf<Statement>(statements, "Statement")) {
    const conditions = pipelines.filter(({ negated }, at) => negated || at < pipelines.length - 1);
    for (const pipeline of conditions.filter(({ commands }) => commands.some(hasInside))) {
      const shield = commandOf<"If">("if :; then :; else __decode $? && :; fi");
      Object.assign(shield.clauses[0]?.condition[0] as Statement, { pipelines: [{ ...pipeline, negated: false }] });
      Object.assign(pipeline, { commands: [shield], pipeStderr: undefined });
    }
  }
}

/** Makes each round of a loop open a file, which is where the shell can be paused. A further command would change `$?`. */
function pauseLoops(statements: Statement[]): void {
  const { redirections } = commandOf(`: 255<${NULL_DEVICE}`);
  for (const type of ["While", "Until", "For", "CStyleFor"])
    for (const loop of nodesOf<{ body: Statement[] }>(statements, type))
      loop.body = [statementOf(groupOf(loop.body, redirections))];
}

/** The interpreter runs a command with `&` in the shell itself, and to its end before the next. */
function mendBackground(statements: Statement[]): void {
  const waiting = new Set(["sleep"]);
  const waits = (node: unknown): boolean =>
    nodesOf<Simple>(node, "SimpleCommand").some(({ name }) => waiting.has(literalOf(name) ?? ""));
  for (const definition of nodesOf<Node>(statements, "FunctionDef"))
    if (waits(definition)) waiting.add(String(definition.name));
  for (const statement of nodesOf<Statement>(statements, "Statement").filter((it) => it.background)) {
    const body = [{ ...statement, background: false }];
    const command: Command =
      waits(body) && nodesOf(body, "SimpleCommand").length + waiting.size > 2
        ? commandOf("__refuse 'a command with & that sleeps, and so would run beside the next,'")
        : { type: "Subshell", body, redirections: [] };
    const { pipelines, operators } = parse(": || __failed=1")[0] as Statement;
    Object.assign(statement, {
      pipelines: pipelines.with(0, statementOf(command).pipelines[0] as Pipeline),
      operators,
    });
  }
}

/** The interpreter would give the items to the reference itself. */
function refuseArraysByReference(statements: Statement[]): void {
  const commands = nodesOf<Simple>(statements, "SimpleCommand");
  const references = commands
    .filter(({ name, args }) => /^(local|declare|typeset) -\w*n/.test(`${literalOf(name)} ${literalOf(args[0])}`))
    .flatMap(({ args }) => args.map(({ parts: [first] }) => first?.type === "Literal" && first.value.split("=")[0]));
  for (const command of commands)
    if (command.assignments.some(({ name, array }) => array && references.includes(name)))
      Object.assign(command, commandOf("__refuse 'assigning an array through a name reference'"));
}

/** Works around the interpreter's faults in one script and the scripts that it starts, with programs that it needs. */
export function rewriter({ pausesLoops }: { pausesLoops: boolean }): Plugin & { programs: Record<string, Program> } {
  let isOutermost = true;
  let isNextMerged = false;
  let hasSet = false;
  const functions = new Set<string>();
  const rewrite = (statements: Statement[], isMerged: boolean): void => {
    if (isMerged) redirectEach(statements, "2>&1", "");
    mergeInOrder(statements, functions);
    mendBackground(statements);
    refuseArraysByReference(statements);
    mend(statements, late);
    const names = new Set(nodesOf<Simple>(statements, "SimpleCommand").map(({ name }) => literalOf(name)));
    hasSet ||= names.has("set");
    if (hasSet) shieldConditions(statements);
    // After `exec`, the output may be meant for another place.
    if (isOutermost && !names.has("exec"))
      redirectEach(statements, `>>${OUTLETS.stdout} 2>>${OUTLETS.stderr}`, `2>>${OUTLETS.stderr}`);
    isOutermost = false;
    if (pausesLoops) pauseLoops(statements);
    if (names.has("__run") || names.has("__folders")) statements.unshift(...parse(FUNCTIONS));
  };
  const late = new LateText(rewrite);
  const bash: Program = async (process) => {
    isNextMerged = process.isMerged;
    await LIBRARY_PROGRAMS.bash?.(process);
    isNextMerged = false;
  };
  return {
    name: "rewriter",
    programs: { bash, sh: bash, __fill: (process) => late.fill(process) },
    transform({ ast }) {
      rewrite(ast.statements, isNextMerged);
      isNextMerged = false;
      return { ast };
    },
  };
}
