import { matchesTool } from "../text/tool-names.ts";
import { entriesOf, type Path, type Remark, valueAt } from "./document.ts";
import { execAccess } from "./exec-access.ts";
import type { Config } from "./schema.ts";

type Rule = [keys: RegExp, restricts: (value: unknown) => boolean];

const isSet = (value: unknown) => typeof value === "string" || entriesOf(value).length > 0;
const isNarrow = (value: unknown) => isSet(value) && ![value].flat().includes("*");
const isFalse = (value: unknown) => value === false;
const isOtherThan = (open: string) => (value: unknown) => typeof value === "string" && value !== open;

/** The start of a path to the tenant's or an agent's settings. */
const SCOPE = String.raw`^(?:agents\.(?:defaults|list\.\d+)\.)?`;
const scoped = (rest: RegExp) => new RegExp(`${SCOPE}${rest.source}$`);

/** The start of a path to a channel, or to an account, group or topic in it. */
const CHAT = String.raw`^channels\.[^.]+\.(?:(?:accounts|groups|guilds|channels|topics|direct)\.[^.]+\.)*(?:dm\.)?`;
const inChat = (rest: RegExp) => new RegExp(`${CHAT}${rest.source}$`);

/** OpenClaw's keys that limit who may talk to an agent or which tools it has, and the values with which they do. */
const RULES: Rule[] = [
  [inChat(/(?:allowFrom|groupAllowFrom|users|roles)/), isNarrow],
  [inChat(/(?:dmPolicy|groupPolicy|policy)/), isOtherThan("open")],
  [inChat(/(?:enabled|allow)/), isFalse],
  [inChat(/(?:groups|guilds|channels)/), isSet],
  [/^commands\.allowFrom$/, isSet],
  [/^channels\..*\.(?:tools|toolsBySender\.[^.]+)\.(?:allow|deny)$/, isSet],
  [/^channels\..*\.actions\.(?:messages|sendMessage)$/, isFalse],
  [/^bindings\.\d+\.match\.(?:accountId|guildId|teamId|roles|peer)$/, isNarrow],
  [/^commands\.text$/, isFalse],
  [/^(?:hooks|acp)\.allowed\w+$/, isNarrow],
  [/^(?:hooks|acp|browser|cron|mcp\.servers\.[^.]+)\.enabled$/, isFalse],
  [/^browser\.evaluateEnabled$/, isFalse],
  [/^(?:browser|tools\.web\.fetch)\.ssrfPolicy\.(?:hostnameAllowlist|blockedHostnames)$/, isNarrow],
  [/^mcp\.servers\.[^.]+\.toolFilter\.(?:include|exclude)$/, isSet],
  [/^gateway\.tools\.deny$/, isSet],
  [
    scoped(/tools\.(?:(?:byProvider|toolsBySender)\.[^.]+\.|(?:sandbox|subagents)\.(?:tools\.)?)?(?:allow|deny)/),
    isSet,
  ],
  [scoped(/(?:sandbox|subagents)\.tools\.(?:allow|deny)/), isSet],
  [scoped(/tools\.(?:byProvider\.[^.]+\.)?profile/), isOtherThan("full")],
  [scoped(/tools\.web\.(?:search|fetch)\.enabled/), isFalse],
  [scoped(/tools\.exec\.(?:security|mode)/), (value) => ["deny", "allowlist", "ask", "auto"].includes(String(value))],
  [scoped(/tools\.exec\.ask/), isOtherThan("off")],
  [scoped(/tools\.exec\.applyPatch\.enabled/), isFalse],
  [scoped(/tools\.exec\.applyPatch\.allowModels/), isSet],
  [scoped(/tools\.message\.actions\.allow/), isSet],
  [scoped(/tools\.message\.crossContext\.allowWithinProvider/), isFalse],
  [scoped(/tools\.sessions\.visibility/), (value) => value === "self"],
  [scoped(/tools\.agentToAgent\.allow/), isNarrow],
  [scoped(/sandbox\.mode/), isOtherThan("off")],
  [scoped(/subagents\.allowAgents/), (value) => Array.isArray(value) && !value.includes("*")],
];

const DEEPEST_RULE = 12;

/** The paths at or below an ignored key that would have restricted something that Covey runs. */
export function lostRestrictions(input: unknown, path: Path, value: unknown): Path[] {
  return isRun(input, path) ? restrictionsIn(path, value) : [];
}

/** The settings of `tools.exec` that are valid each by itself, and cannot be honoured. */
export function execProblems(config: Config): Remark[] {
  const shared = { path: ["tools", "exec"], exec: config.tools.exec };
  const agents = config.agents.list.map(({ id, tools }, index) => ({
    id,
    path: ["agents", "list", index, "tools", "exec"],
    exec: tools?.exec,
    isDenied: matchesTool(config.tools.deny, "exec") || matchesTool(tools?.deny, "exec"),
  }));
  const mixed = [shared, ...agents].filter(({ exec }) => exec?.mode && (exec.security ?? exec.ask));
  const listed = agents
    .filter(({ id, isDenied }) => !isDenied && execAccess(config, id) === "allowlist")
    .map((agent) => ((agent.exec?.mode ?? agent.exec?.security ?? agent.exec?.ask) ? agent : shared));
  const saidTwice = "has mode beside security or ask, which say the same. Keep mode alone.";
  const noList = 'runs only listed commands, and Covey keeps no such list. Use mode "ask" or "deny" instead.';
  return [
    ...mixed.map(({ path }) => ({ path, message: saidTwice })),
    ...[...new Set(listed)].map(({ path }) => ({ path, message: noList })),
  ];
}

function isRun(input: unknown, path: Path): boolean {
  const tools = path.indexOf("tools");
  if (tools >= 0 && path[tools + 1] === "exec") {
    const denials = [["tools"], path.slice(0, tools + 1)].flatMap((scope) => valueAt(input, [...scope, "deny"]));
    return !matchesTool(denials.map(String), "exec");
  }
  if (path[0] !== "channels") return true;
  // A channel that is ignored as a whole serves nobody.
  return path.length > 2 && valueAt(input, [...path.slice(0, 2), "enabled"]) !== false;
}

function restrictionsIn(path: Path, value: unknown): Path[] {
  if (path.length > DEEPEST_RULE) return [];
  const dotted = path.map((key) => String(key).slice(0, 40).replaceAll(".", "_")).join(".");
  if (RULES.some(([keys, restricts]) => keys.test(dotted) && restricts(value))) return [path];
  return entriesOf(value).flatMap(([key, item]) => restrictionsIn([...path, key], item));
}
