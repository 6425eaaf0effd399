import { ignored } from "../../objects/session/tools/warnings.ts";
import type { Act, BrowserArguments } from "./arguments.ts";

type Names = (keyof BrowserArguments)[];

const ELEMENT: Names = ["ref", "selector"];
/** Whatever loads a page answers with a snapshot. */
const SNAPSHOT: Names = ["interactive", "query"];
const LOADING: Names = ["url", "targetUrl", ...SNAPSHOT];

const BY_ACTION: Record<BrowserArguments["action"], Names> = {
  open: LOADING,
  navigate: ["targetId", ...LOADING],
  snapshot: ["targetId", ...SNAPSHOT],
  text: ["targetId", ...ELEMENT],
  screenshot: ["targetId", "fullPage", "type", ...ELEMENT],
  act: ["targetId", "kind", ...SNAPSHOT],
  dialog: ["targetId", "accept", "promptText"],
  console: ["targetId"],
  focus: ["targetId"],
  close: ["targetId"],
  tabs: [],
  status: [],
  start: [],
  stop: [],
};

const BY_KIND: Record<NonNullable<Act["kind"]>, Names> = {
  click: ["doubleClick", ...ELEMENT],
  type: ["text", "submit", ...ELEMENT],
  press: ["key"],
  hover: ELEMENT,
  select: ["values", ...ELEMENT],
  fill: ["fields"],
  wait: ["text", "textGone", "selector", "timeMs"],
  evaluate: ["fn", ...ELEMENT],
  resize: ["width", "height"],
  close: [],
};

/** Warns of the parameters that belong to another action or kind. */
export function unusedArguments({ request, ...given }: BrowserArguments): string[] {
  const args = { ...given, ...request };
  const kind = args.action === "act" ? args.kind : undefined;
  const used: string[] = ["action", "maxChars", "timeoutMs", ...BY_ACTION[args.action], ...(kind ? BY_KIND[kind] : [])];
  const unused = Object.keys(args).filter((name) => !used.includes(name));
  return [
    ...ignored(args, unused, `${kind ?? args.action} does not use it`),
    ...(args.url && args.url !== args.targetUrl ? ignored(args, ["targetUrl"], "`url` was given") : []),
  ];
}
