import { type Command, commandOf, nodesOf, parse, type Statement } from "./syntax.ts";

type Whole = Extract<Command, { type: "ArithmeticCommand" }>["expression"];
type Expression = Whole["expression"];
type Node = Record<string, unknown>;

export const TOO_LARGE = "arithmetic beyond 2^53";

/** The interpreter's bit operations have 32 bits, so each number is taken in two halves. */
const HALF = 2 ** 26;
const inHalves = (operator: string): string =>
  `(A = X, B = Y, (((A - (A & ${HALF - 1})) / ${HALF}) ${operator} ((B - (B & ${HALF - 1})) / ${HALF})) * ${HALF}
    + ((A ${operator} B) & ${HALF - 1}))`;

// X and Y are the operands, A and B are spare variables, and STOP refuses.
const FORMULAS: Record<string, string> = {
  "&": inHalves("&"),
  "|": inHalves("|"),
  "^": inHalves("^"),
  "<<": "X * 2 ** (Y & 63)",
  ">>": "(A = X, B = Y & 63, A / 2 ** B - (A % 2 ** B < 0))",
  "~": "-1 - X",
  exact: `(A = X) / ${2 ** 53} ? STOP : A`,
  same: "X == Y ? X : STOP",
};

/** What is an expression only once its variables are pasted in, as `$a $operator $b` is. */
const PASTED = /[\w})\]#]\s*\$|(\$\w+\s|\})\s*[\w(]/;

function expressionOf(text: string): Expression {
  return commandOf<"ArithmeticCommand">(`(( ${text} ))`).expression.expression;
}

const parsed = new Map<string, Expression>();
let spares = 0;

function formula(name: string, X: Expression, Y?: Expression, lack = TOO_LARGE): Expression {
  if (!parsed.has(name)) parsed.set(name, expressionOf(FORMULAS[name] as string));
  const result = structuredClone(parsed.get(name) as Expression);
  const operands: Record<string, unknown> = {
    X,
    Y,
    STOP: { type: "ArithCommandSubst", command: `__refuse '${lack}'` },
  };
  const suffix = spares++;
  for (const node of nodesOf<Node>(result, "ArithAssignment")) node.variable = `__${node.variable}${suffix}`;
  for (const node of nodesOf<Node>(result, "ArithVariable")) {
    const operand = operands[String(node.name)];
    Object.assign(node, operand ? { type: "ArithGroup", expression: operand } : { name: `__${node.name}${suffix}` });
  }
  return result;
}

/** Bash pastes the value of `$name` into the text, so `1 + 2` there would bind otherwise. */
function operandOf(node: Expression): Expression {
  if (node.type !== "ArithVariable" || !node.hasDollarPrefix || /RANDOM|SECONDS/.test(node.name)) return exact(node);
  const digits: Expression = { type: "ArithConcat", parts: [node] };
  return formula("exact", formula("same", node, digits, "in arithmetic, a $name that is not decimal (drop the $)"));
}

/** The same expression, which gives bash's 64-bit result or refuses. The interpreter computes in doubles. */
function exact(node: Expression): Expression {
  switch (node.type) {
    case "ArithGroup":
    case "ArithNested":
      return { ...node, expression: exact(node.expression) };
    case "ArithTernary": {
      const { condition, consequent, alternate } = node;
      return { ...node, condition: exact(condition), consequent: exact(consequent), alternate: exact(alternate) };
    }
    case "ArithUnary":
      if (node.operator === "~") return formula("~", operandOf(node.operand));
      return node.operator.length > 1 ? node : { ...node, operand: operandOf(node.operand) };
    case "ArithBinary": {
      const [left, right] = [operandOf(node.left), operandOf(node.right)];
      const result = node.operator in FORMULAS ? formula(node.operator, left, right) : { ...node, left, right };
      return /^([-+*]|\*\*|<<)$/.test(node.operator) ? formula("exact", result) : result;
    }
    case "ArithAssignment": {
      const { variable: name, subscript: index, stringKey } = node;
      const operator = node.operator.slice(0, -1);
      if (!(operator in FORMULAS)) {
        const result = { ...node, value: exact(node.value) };
        return operator ? formula("exact", result) : result;
      }
      const isItem = index !== undefined || stringKey !== undefined;
      const left = isItem
        ? { type: "ArithArrayElement", array: name, index, stringKey }
        : { type: "ArithVariable", name };
      const value = exact({ type: "ArithBinary", operator, left, right: node.value } as Expression);
      return { ...node, operator: "=", value };
    }
    default:
      return node.type === "ArithNumber" && Number.isSafeInteger(node.value) ? node : formula("exact", node);
  }
}

/** The parser takes `10#$month` for 0. The interpreter reads a joined number as decimal. */
function mendDecimals(whole: Whole): void {
  const values: string[] = [];
  const text = whole.originalText?.replace(
    /\b10#(\$\w+|\$\{[^{}]*\}|\$\([^()]*\))/g,
    (_, value) => `__decimal${values.push(value) - 1}`,
  );
  if (text === undefined || values.length === 0 || PASTED.test(text)) return;
  Object.assign(whole, { expression: expressionOf(text), originalText: undefined });
  for (const node of nodesOf<Node>(whole, "ArithVariable")) {
    const value = values[Number(/^__decimal(\d+)$/.exec(String(node.name))?.[1])];
    if (value) Object.assign(node, { type: "ArithConcat", parts: [expressionOf(value)] });
  }
}

/**
 * Mends a command's arithmetic, and gives the statements that must run before it. The interpreter would run `$(…)`
 * without the script's variables and folder, and would take the key in `counts[${word,,}]` for a number.
 */
export function mendArithmetic(command: Command, mend: (statements: Statement[]) => Statement[]): Statement[] {
  const before: Statement[] = [];
  const hoist = (node: Node, value: string): void => {
    const name = `__number${spares++}`;
    before.push(...mend(parse(`${name}=${value} || :`)));
    Object.assign(node, { type: "ArithVariable", name, hasDollarPrefix: keys.includes(node) || pieces.includes(node) });
  };
  for (const whole of nodesOf<Whole>(command, "ArithmeticExpression", true)) mendDecimals(whole);
  const pieces = nodesOf<{ parts: Node[] }>(command, "ArithConcat", true).flatMap(({ parts }) => parts);
  const keys = [
    ...nodesOf<Node>(command, "ArithArrayElement", true).map(({ index }) => index as Node | undefined),
    ...nodesOf<Node>(command, "ArithAssignment", true).map(({ subscript }) => subscript as Node | undefined),
  ];
  for (const whole of nodesOf<Whole>(command, "ArithmeticExpression", true)) {
    const text = whole.originalText ?? "";
    // Of the forms in braces, the interpreter's arithmetic knows only lengths.
    const braced = nodesOf<Node>(whole, "ArithBracedExpansion").filter(
      ({ content }) => !/^#\w+(\[[@*]\])?$/.test(String(content)),
    );
    const isPlain = ({ content }: Node): boolean => /^[a-zA-Z_]\w*$/.test(String(content));
    if (PASTED.test(text) && !/\$\(|`/.test(text)) {
      whole.originalText = `(__text = (${text})) / ${2 ** 53} ? \`__refuse '${TOO_LARGE}'\` : __text`;
      continue;
    }
    for (const node of nodesOf<Node>(whole, "ArithCommandSubst")) hoist(node, `$( ${node.command}\n)`);
    for (const node of braced) {
      if (isPlain(node)) Object.assign(node, { type: "ArithVariable", name: node.content, hasDollarPrefix: true });
      else if (command.type !== "CStyleFor") hoist(node, `\${${node.content}}`);
      else if (!/^\w+(:-\d+|\[\d+\])?$/.test(String(node.content)))
        return parse("__refuse 'this form in braces in the head of a for loop'");
    }
    Object.assign(whole, { expression: exact(whole.expression), originalText: undefined });
  }
  if (before.length === 0) return before;
  if (command.type === "SimpleCommand" && !command.name && command.assignments.length > 1)
    return parse("__refuse 'a substitution in arithmetic among several assignments'");
  const readsStatus = /"(name|parameter)":"\?"/.test(JSON.stringify(command));
  return readsStatus ? [...parse("__status=$?"), ...before, ...parse("__decode $__status && :")] : before;
}
