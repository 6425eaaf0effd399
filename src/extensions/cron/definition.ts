import { z } from "zod";
import { destinationSchema } from "../../api/route.ts";
import { spawnArgsSchema } from "../../api/tasks.ts";
import { isTable } from "../../config/document.ts";
import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";
import { cronLimits } from "./limits.ts";
import { scheduleInputSchema } from "./schedule.ts";

const spawn = spawnArgsSchema.shape;
const words = z.string().trim().min(1).optional();
const webhookUrl = z.url({ protocol: /^https?$/ }).max(2048);

export const payloadSchema = z.strictObject({
  kind: z.enum(["agentTurn", "systemEvent"]).optional(),
  message: words.describe("agentTurn: the whole task, for a fresh sub-agent"),
  text: words.describe("systemEvent: a reminder for the session"),
  model: spawn.model,
  thinking: spawn.thinking,
  timeoutSeconds: spawn.runTimeoutSeconds.describe("The working time of one run"),
  toolsAllow: spawn.tools
    .unwrap()
    .shape.allow.describe("The only tools of the task. A job for an ACP harness can have no list of tools"),
  tools: spawn.tools,
  budget: spawn.budget.describe("The ceiling for each run"),
  outputSchema: spawn.outputSchema,
  runtime: spawn.runtime,
  sandbox: spawn.sandbox,
  cleanup: spawn.cleanup,
});

const deliverySchema = z.strictObject({
  mode: z
    .enum(["announce", "webhook", "none"])
    .optional()
    .describe("`announce`, the default, posts to a chat. `webhook` is the same as `callbackUrl`. `none` sends nothing"),
  ...destinationSchema.shape,
  to: z
    .union([z.string().trim().max(2048), z.int()])
    .optional()
    .describe("A chat's id, or a webhook's URL"),
});

/** A job as its maker writes it. */
export const definitionSchema = z.strictObject({
  name: z.string().trim().max(limits.labelChars).optional(),
  description: z.string().max(2000).optional(),
  enabled: z
    .boolean()
    .default(true)
    .describe("False keeps the job, and runs it only by hand. Times that pass meanwhile are not made up for"),
  schedule: scheduleInputSchema.describe(
    "One of `at`, `everyMs` and `expr`. `everyMs` counts from `anchorMs`, or else from now. `tz` is an IANA name, and UTC by default. It also applies to an `at` without an offset",
  ),
  payload: payloadSchema,
  agentId: spawn.agentId,
  sessionTarget: z
    .string()
    .trim()
    .regex(/^(isolated|current|main|session:.+)$/, "use isolated, current, main or session:<key>")
    .optional()
    .describe(
      "`isolated` makes an `agentTurn` a task, and is its default. `current` does too, on a copy of the maker's conversation. `main` and `session:<key>` start a turn in that session. `main` is the default of a `systemEvent`",
    ),
  delivery: deliverySchema.optional(),
  callbackUrl: webhookUrl
    .optional()
    .describe(
      "Is sent each run's task, signed, when it has ended. Only a task that was made over the API can have one",
    ),
  deleteAfterRun: z
    .boolean()
    .optional()
    .describe(
      "A job with `at` is removed once it has succeeded, unless this is false. One that failed stays, turned off",
    ),
});
export type Definition = z.infer<typeof definitionSchema>;

export type Fields = Record<string, unknown>;

/** OpenClaw's settings for what Covey has no need of: a heartbeat, one machine's load, and tries at a delivery. */
export const IGNORED = ["wakeMode", "staggerMs", "lightContext", "bestEffort"];

/** Drops what is `null`, empty or ignored. A result's schema stays as it is. */
export function tidy(value: unknown, depth = 0): unknown {
  if (!isTable(value) || depth > 2) return value;
  const kept = Object.entries(value).filter(([key, it]) => (it ?? "") !== "" && !IGNORED.includes(key));
  return Object.fromEntries(kept.map(([key, it]) => [key, key === "outputSchema" ? it : tidy(it, depth + 1)]));
}

/** Models fill what they do not mean with `""`, so only `null` clears. */
function merged(before: Fields | undefined, patch: Fields): Fields {
  return { ...before, ...Object.fromEntries(Object.entries(patch).filter(([, it]) => it !== "")) };
}

/** Only a payload of another kind starts afresh. */
function patchedPayload({ message, text, ...before }: Definition["payload"], patch: Fields): Fields {
  if ((patch.kind || before.kind) !== before.kind) return patch;
  const words = patch.message || patch.text || message || text;
  return { ...merged(before, patch), kind: before.kind, message: words, text: null };
}

/** `payload` and `delivery` change field by field. */
export function patched(before: Definition, patch: Fields): Fields {
  const { payload, delivery } = patch;
  return {
    ...merged(before, patch),
    ...(isTable(payload) && { payload: patchedPayload(before.payload, payload) }),
    ...(isTable(delivery) && { delivery: merged(before.delivery, delivery) }),
  };
}

export function invalidJob(message: string): Refusal {
  return new Refusal(400, "invalid_job", message);
}

export function parseOrRefuse<T>(schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.slice(0, 5).map(({ path, message }) => `${path.join(".") || "job"}: ${message}`);
  throw invalidJob(issues.map((issue) => issue.slice(0, 400)).join("; "));
}

function withKind({ kind, message, text, ...rest }: Definition["payload"]): Definition["payload"] {
  if (!message && !text) throw invalidJob("payload: give `message`, a task, or `text`, a reminder.");
  return (kind ?? (message ? "agentTurn" : "systemEvent")) === "agentTurn"
    ? { kind: "agentTurn", message: message ?? text, ...rest }
    : { kind: "systemEvent", text: text ?? message, ...rest };
}

export function readDefinition(input: unknown): Definition {
  const definition = parseOrRefuse(definitionSchema, tidy(input));
  if (JSON.stringify(definition).length > cronLimits.cronJobChars) {
    throw new Refusal(413, "too_large", `A job has at most ${cronLimits.cronJobChars} characters of JSON.`);
  }
  const { delivery, callbackUrl } = definition;
  if (delivery?.mode === "webhook" && !webhookUrl.safeParse(delivery.to).success) {
    throw invalidJob("delivery.to: the mode webhook needs an http or https URL.");
  }
  if (callbackUrl && (delivery?.mode === "webhook" || namesChat(definition))) {
    throw invalidJob("A job's result goes to one place. Give either callbackUrl or delivery.");
  }
  return { ...definition, payload: withKind(definition.payload) };
}

export function namesChat({ delivery }: Pick<Definition, "delivery">): boolean {
  const { mode = "announce", channel = "last", to, threadId, accountId } = delivery ?? {};
  return mode === "announce" && !!(channel !== "last" || to || threadId || accountId);
}

export function callbackOf({ callbackUrl, delivery }: Definition): string | undefined {
  return delivery?.mode === "webhook" ? String(delivery.to) : callbackUrl;
}
