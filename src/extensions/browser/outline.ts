import type { CDPEvents } from "@cloudflare/puppeteer";

type Node = CDPEvents["Accessibility.loadComplete"]["root"];

const CONTROLS =
  /^(button|checkbox|combobox|link|listbox|menuitem.*|option|radio|searchbox|slider|spinbutton|switch|tab|textbox|treeitem)$/;
/** Roles that say nothing unless they have a name. */
const WRAPPERS = /^(generic|none|paragraph|LabelText|MenuListPopup|LayoutTable.*|rowgroup|strong|emphasis)$/;
const NOISE = /^(RootWebArea|InlineTextBox|LineBreak|ListMarker|Iframe)$/;
const STATES = ["checked", "disabled", "expanded", "level", "pressed", "required", "selected"];

/** An accessibility tree as indented lines, such as `- textbox "Name" [ref=e3]: "Ada"`. */
export function outline(nodes: Node[], interactiveOnly: boolean, refOf: (nodeId: number) => string): string[] {
  const byId = new Map(nodes.map((node) => [node.nodeId, node]));
  const lines: string[] = [];
  // A page can nest deeper than the call stack.
  const stack = nodes.slice(0, 1).map((node) => ({ node, depth: 0, said: "" }));
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { node, depth, said } = next;
    const isShown = isWorthALine(node, said) && (!interactiveOnly || isControl(node));
    if (isShown) lines.push(`${"  ".repeat(Math.min(depth, 20))}- ${describe(node, refOf)}`);
    const below = isShown ? { depth: depth + 1, said: `${nameOf(node)} ${node.value?.value ?? ""}` } : { depth, said };
    for (const id of node.childIds?.toReversed() ?? []) {
      const child = byId.get(id);
      if (child) stack.push({ node: child, ...below });
    }
  }
  return lines;
}

function nameOf(node: Node): string {
  return String(node.name?.value ?? "").trim();
}

function property(node: Node, name: string): unknown {
  return node.properties?.find((it) => it.name === name)?.value.value;
}

function isControl(node: Node): boolean {
  return CONTROLS.test(node.role?.value) || property(node, "focusable") === true;
}

/** `said` is the text of the line above, which a link's or a heading's own text would only repeat. */
function isWorthALine(node: Node, said: string): boolean {
  const role = node.role?.value;
  if (node.ignored || NOISE.test(role)) return false;
  if (role === "StaticText") return !said.includes(nameOf(node));
  return !WRAPPERS.test(role) || nameOf(node) !== "" || isControl(node);
}

function describe(node: Node, refOf: (nodeId: number) => string): string {
  const name = nameOf(node) && JSON.stringify(nameOf(node));
  if (node.role?.value === "StaticText") return `text ${name}`;
  const states = STATES.flatMap((state) => {
    const value = String(property(node, state) ?? false);
    return value === "false" ? [] : `[${value === "true" ? state : `${state}=${value}`}]`;
  });
  const ref = isControl(node) && node.backendDOMNodeId ? `[ref=${refOf(node.backendDOMNodeId)}]` : "";
  const value = node.value?.value ? `: ${JSON.stringify(node.value.value)}` : "";
  return [node.role?.value, name, ...states, ref].filter(Boolean).join(" ") + value;
}
