import { createHash } from "node:crypto";

/** A number in [0, 1) that depends only on the seed and the question, and so not on the order of events. */
export type Dice = (question: string) => number;

export function diceFor(seed: number): Dice {
  return (question) => createHash("sha256").update(`${seed}/${question}`).digest().readUInt32BE() / 2 ** 32;
}

export const MAX_DEPTH = 3;
export const TENANTS = ["default", "second"];

/** How a unit of work comes in. Units take the kinds and the tenants in turn, so each tenant gets every kind. */
export const KINDS = ["chat", "task", "workflow", "batch", "user", "erasure", "client"] as const;
export type Kind = (typeof KINDS)[number];

/** Three HTTP tools, of which the first is repeatable and the last answers later, and a command on a runner. */
const OWN_TOOLS = ["find_order", "refund", "ship", "exec"] as const;
export type ToolName = (typeof OWN_TOOLS)[number] | "ask_client";
const TOOL_SHARE = 0.4;

/** Begins the text of a user who is to be erased, and of one who is not. */
export const [ERASABLE, PRIVATE] = ["ERASABLE-", "PRIVATE-"];

/** A unit's root is `t7`, its children are `t7a` and `t7b`, and theirs `t7aa` and so on. */
export function rootOf(name: string): string {
  return name.replace(/[a-z]+$/, "");
}

/** What every agent of every unit is to do. Each answer follows from a name, so a plan holds no memory. */
export interface Plan {
  kindOf(name: string): Kind;
  tenantOf(name: string): string;
  /** The end user for whom it works, if any. */
  userOf(name: string): string | undefined;
  childrenOf(name: string): string[];
  /** The provider refuses this leaf for good, so its parent must hear of a failure. */
  isDoomed(name: string): boolean;
  /** The tool that it calls before all else, if any. */
  toolOf(name: string): ToolName | undefined;
}

/** A script or a queue stands at the root of such a unit, in place of a model. */
export const isScripted = (kind: Kind): boolean => kind === "workflow" || kind === "batch";

export function planFor(dice: Dice): Plan {
  const numberOf = (name: string) => Number(rootOf(name).slice(1));
  const depthOf = (name: string) => name.length - rootOf(name).length;
  const kindOf = (name: string) => KINDS[numberOf(name) % KINDS.length];
  const isScript = (name: string) => depthOf(name) === 0 && isScripted(kindOf(name));
  const isDoomed = (name: string) => childrenOf(name).length === 0 && dice(`doom ${name}`) < 0.05;

  function childrenOf(name: string): string[] {
    const depth = depthOf(name);
    if (depth >= MAX_DEPTH || (depth > 0 && dice(`leaf ${name}`) < 0.7)) return [];
    const width = (isScript(name) ? 2 : 1) + Math.floor(3 * dice(`width ${name}`));
    return [..."abcd".slice(0, width)].map((letter) => name + letter);
  }

  function toolOf(name: string): ToolName | undefined {
    if (isScript(name) || isDoomed(name)) return undefined;
    if (depthOf(name) === 0 && kindOf(name) === "client") return "ask_client";
    return OWN_TOOLS[Math.floor((OWN_TOOLS.length * dice(`tool ${name}`)) / TOOL_SHARE)];
  }

  return {
    kindOf,
    tenantOf: (name) => TENANTS[numberOf(name) % TENANTS.length],
    userOf: (name) => (["user", "erasure"].includes(kindOf(name)) ? `user${numberOf(name)}` : undefined),
    childrenOf,
    isDoomed,
    toolOf,
  };
}
