import { z } from "zod";
import { agentKeys, defaultAgentId, findAgent, unknownAgentMessage } from "../../../config/agents.ts";
import type { Remark } from "../../../config/document.ts";
import { flag, group, oneOf, text } from "../../../config/keys.ts";
import type { Config } from "../../../config/schema.ts";
import { isTimeZone } from "../../../config/time-zone.ts";
import { cronLimits } from "../limits.ts";

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const SPAN = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d)?/g;
const INTERVAL = /^(?:\d{1,4}(?:\.\d+)?|(?:\d{1,4}(?:\.\d+)? ?(?:ms|s|m|h|d) ?){1,4})$/;
const CLOCK_TIME = /^(?:[01]?\d|2[0-3]):[0-5]\d$|^24:00$/;

const clockTime = z.string().regex(CLOCK_TIME, "it must be a time of day, such as 08:30");

export const heartbeatSchema = z.object({
  every: z.coerce
    .string()
    .trim()
    .toLowerCase()
    .regex(INTERVAL, "it must be a time such as 30m, 2h or 1h30m")
    .optional()
    .describe("The interval, at least a minute. The default is `30m`, and `0m` turns it off."),
  activeHours: group({
    start: clockTime
      .default("00:00")
      .describe("The first minute. A heartbeat that is due outside these hours moves here."),
    end: clockTime.default("24:00").describe("The minute after the last."),
    timezone: z
      .string()
      .refine(
        (name) => name === "user" || name === "local" || isTimeZone(name),
        "it must be a zone such as Europe/Berlin",
      )
      .optional()
      .describe("The default is `agents.defaults.userTimezone`."),
  }),
  target: text(
    "`owner`, the default, is the direct chat of the first person in `commands.ownerAllowFrom`, or else in a channel's `allowFrom`. `last` is the session's last chat, and `none` sends nothing. A channel's name goes with `to`.",
  ),
  to: z.union([z.string(), z.int()]).optional().describe("The chat in that channel."),
  accountId: text("The account of that channel."),
  directPolicy: oneOf(["allow", "block"], "`block` keeps `owner` and `last` out of direct messages."),
  prompt: text("Replaces the default request."),
  model: text("Its model, over the session's."),
  session: text(
    "The key of the session that it runs in. The default is the agent's main one. Name your chat's session if you want to ask about an alert there.",
  ),
  isolatedSession: flag("Runs each in an empty conversation, which saves tokens."),
  lightContext: flag("Leaves the prompt files out, which saves tokens."),
  timeoutSeconds: z.number().min(0).optional().describe("The time for its turn."),
  agentId: text(
    "Under `agents.defaults`: the agent that has it, in place of the default agent. If any agents have a `heartbeat` of their own, only they have one, with their keys over the defaults.",
  ),
});
export type Heartbeat = z.infer<typeof heartbeatSchema>;

declare module "../../../config/agents.ts" {
  interface AgentKeys {
    heartbeat?: Heartbeat;
  }
}

/** A number without a unit is minutes. */
export function intervalMs({ every = "30m" }: Heartbeat): number {
  const spans = [...every.matchAll(SPAN)];
  return Math.round(
    spans.reduce((sum, [, count, unit = "m"]) => sum + Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS], 0),
  );
}

/** The agents that have a `heartbeat` of their own have one. If none does, the default one is for a single agent. */
export function heartbeatOf(config: Config, agentId: string): Heartbeat | undefined {
  const { own, defaults } = agentKeys(config, agentId);
  if (!own.heartbeat && !defaults.heartbeat) return undefined;
  const isDefaultsAgent =
    agentId === (defaults.heartbeat?.agentId ?? defaultAgentId(config)) &&
    config.agents.list.every(({ id }) => !agentKeys(config, id).own.heartbeat);
  const heartbeat = { ...defaults.heartbeat, ...own.heartbeat };
  return (own.heartbeat || (isDefaultsAgent && findAgent(config, agentId))) && intervalMs(heartbeat) > 0
    ? heartbeat
    : undefined;
}

export function minuteOfDay(time: string): number {
  const [hours, minutes] = time.split(":").map(Number) as [number, number];
  return hours * 60 + minutes;
}

function adviceOn(config: Config, heartbeat: Heartbeat): [key: string, message: string][] {
  const { activeHours, agentId, to, target = "owner" } = heartbeat;
  const advice: [key: string, message: string][] = [];
  const everyMs = intervalMs(heartbeat);
  if (everyMs > 0 && everyMs < cronLimits.cronIntervalMs)
    advice.push(["every", `is raised to ${cronLimits.cronIntervalMs / 1000}s, except under covey dev.`]);
  if (activeHours && minuteOfDay(activeHours.start) === minuteOfDay(activeHours.end))
    advice.push(["activeHours", "ends when it starts, so the heartbeat never runs."]);
  if (agentId && !findAgent(config, agentId)) advice.push(["agentId", unknownAgentMessage(config, agentId)]);
  if (to !== undefined && ["owner", "none"].includes(target))
    advice.push(["to", "is used only where target is a channel."]);
  return advice;
}

export function adviseOnHeartbeats(config: Config): Remark[] {
  const { defaults } = agentKeys(config, "");
  const agents = config.agents.list.map(({ id }, index) => ({
    path: ["agents", "list", index],
    ...agentKeys(config, id).own,
  }));
  return [{ path: ["agents", "defaults"], ...defaults }, ...agents].flatMap(({ path, heartbeat }) =>
    adviceOn(config, { ...defaults.heartbeat, ...heartbeat })
      .filter(([key]) => heartbeat && key in heartbeat)
      .map(([key, message]) => ({ path: [...path, "heartbeat", key], message })),
  );
}
