import { z } from "zod";
import { amount, flag, group, list, mapOf, oneOf, section, text } from "./keys.ts";
import { isOrigin } from "./origins.ts";
import { approvalsSchema } from "./sections/approvals.ts";
import { agentExecSchema, execSchema } from "./sections/exec.ts";
import { authSchema, modelsSchema } from "./sections/models.ts";

export const thinkingSchema = z.enum(["off", "minimal", "low", "medium", "high", "xhigh", "adaptive", "max"]);
export type ThinkingLevel = z.infer<typeof thinkingSchema>;

export const budgetSchema = z.object({
  tokens: z.int().positive().optional().describe("A ceiling in tokens, input and output together."),
  usd: z.number().positive().optional().describe("A ceiling in US dollars. It needs the models' `cost`."),
});
export type Budget = z.infer<typeof budgetSchema>;

export const DEFAULT_USER_FILE_BYTES = 250_000_000;

export const BOOTSTRAP_FILES = ["AGENTS.md", "TOOLS.md", "SOUL.md", "IDENTITY.md", "USER.md"] as const;

const modelChoice = z.union([
  z.string(),
  z.object({
    primary: text("The model that is tried first."),
    fallbacks: list("The models that are tried next, in order."),
  }),
]);
export type ModelChoice = z.infer<typeof modelChoice>;

const allowDeny = z.object({
  allow: list("Only these tools. An empty list is no limit."),
  deny: list("Never these tools."),
});
export type AllowDeny = z.infer<typeof allowDeny>;

const toolPolicy = allowDeny.extend({
  profile: oneOf(["minimal", "messaging", "coding", "full"], "The set of tools to start from. The default is `full`."),
  alsoAllow: list("Tools added to the profile."),
});
const agentTools = toolPolicy.extend({
  byProvider: mapOf(toolPolicy, "Further limits, by `provider` or `provider/model`."),
  sandbox: group({
    tools: allowDeny.extend({ alsoAllow: list("Tools added to what a sandboxed session has.") }).optional(),
  }),
});
const sandbox = z.object({
  mode: oneOf(
    ["off", "non-main", "all"],
    "Which sessions are sandboxed. `non-main` is all but the agent's main session. The default is `off`.",
  ),
});

const agentSubagents = z.object({
  model: modelChoice.optional().describe("The children's model. The default is the caller's."),
  thinking: thinkingSchema.optional().describe("The children's thinking level. The default is the caller's."),
  allowAgents: list("The agents that may be spawned, or `*`. The default is the caller's own."),
  requireAgentId: flag("Whether a spawn must name its agent."),
  delegationMode: oneOf(["suggest", "prefer"], "How strongly the prompt urges delegation. The default is `suggest`."),
  bootstrapFiles: z
    .array(z.enum(BOOTSTRAP_FILES))
    .optional()
    .describe("The files in a child's prompt. The default is all five."),
  budget: budgetSchema.optional().describe("A ceiling for each child and all below it."),
});

const modelPolicy = group({
  allow: z
    .array(z.string())
    .optional()
    .describe("The models that `/model` may choose, such as `openai/*`. An agent's own list replaces the default one."),
});

const agent = z.object({
  id: z
    .string()
    .regex(
      /^[a-z0-9][a-z0-9_-]{0,63}$/,
      "an id is up to 64 letters, digits, - and _, and starts with a letter or digit.",
    )
    .describe("The agent's name in session keys, routes and `agentId`."),
  default: flag("Whether it answers when no agent is named. The default is the first."),
  name: text("A name for people."),
  workspace: text("A local folder of its files, which `covey dev` and `covey migrate` copy in."),
  model: modelChoice.optional().describe("Its model. It overrides `agents.defaults.model`."),
  modelPolicy,
  thinkingDefault: thinkingSchema.optional().describe("Its thinking level. It overrides the default one."),
  auth: authSchema.optional().describe("Its own credentials for providers."),
  subagents: agentSubagents.optional().describe("Settings for its children, over `agents.defaults.subagents`."),
  tools: agentTools
    .extend({ exec: agentExecSchema.optional() })
    .optional()
    .describe("Its tool policy, on top of `tools`."),
  sandbox: sandbox.optional(),
  runtime: group({
    type: z.enum(["embedded", "acp"]).describe("`acp` runs it in an external harness."),
    acp: group({
      agent: text("The harness, such as `claude`."),
      backend: text("The ACP backend that reaches the harness."),
      cwd: text("The harness's working folder."),
    }),
  }),
});
export type AgentConfig = z.infer<typeof agent>;

const agentDefaults = z.object({
  model: modelChoice.optional().describe("`provider/model`, an alias, or `{primary, fallbacks}`."),
  models: z.record(z.string(), z.object({ alias: text("A short name for this `provider/model`.") })).optional(),
  modelPolicy,
  workspace: text("A local folder of the default agent's files."),
  thinkingDefault: thinkingSchema.optional().describe("How much the model thinks before it answers."),
  timeoutSeconds: amount(3600, "The longest that one turn may take."),
  userTimezone: text(
    "The zone in which models are told the time, such as `Europe/Berlin`. The default is UTC, or the machine's under `covey dev`.",
  ),
  sandbox: sandbox.optional(),
  subagents: agentSubagents
    .extend({
      maxSpawnDepth: z
        .int()
        .min(1)
        .max(5)
        .default(1)
        .describe("A session may spawn while its depth is below this. Main is depth 0."),
      maxChildrenPerAgent: z
        .int()
        .min(1)
        .max(20)
        .default(5)
        .describe("The most children that one session has active. A further spawn is refused."),
      maxConcurrent: z.int().min(1).default(8).describe("Sub-agent runs that work at once. The rest queue."),
      runTimeoutSeconds: amount(0, "How long a child may work, unless its spawn says otherwise. 0 is no limit."),
      archiveAfterMinutes: amount(60, "How long after its end a child is archived. 0 is never."),
      announceTimeoutMs: z
        .number()
        .min(1)
        .default(120_000)
        .describe("The time for one attempt to hand a result to its requester."),
    })
    .prefault({}),
});

export const coreSchema = z.object({
  gateway: section({
    auth: group({ token: text("A key for the tenant `default`, under `covey dev` only.") }),
    tools: allowDeny
      .optional()
      .describe("`deny` withholds tools from `/tools/invoke`; `allow` lifts its default denials."),
  }),
  models: modelsSchema.prefault({}),
  agents: section({
    defaults: agentDefaults.prefault({}),
    list: z
      .array(agent)
      .min(1)
      .default([{ id: "main" }]),
  }),
  tools: agentTools
    .extend({
      subagents: group({
        tools: allowDeny
          .extend({ alsoAllow: list("Tools added to `allow`, such as the memory tools, which a sub-agent lacks.") })
          .optional()
          .describe("The last filter on every sub-agent's tools."),
      }),
      sessions: section({
        visibility: z
          .enum(["self", "tree", "agent", "all"])
          .default("tree")
          .describe(
            "What the session tools reach: `self` is the caller, `tree` adds all that it spawned, `agent` adds its agent's sessions, and `all` adds those that `agentToAgent` allows.",
          ),
      }),
      agentToAgent: section({
        enabled: z.boolean().default(false).describe("Whether an agent may reach other agents' sessions."),
        allow: list("The agents that may reach each other, or `*`."),
      }),

      exec: execSchema.prefault({}),
    })
    .prefault({}),
  session: section({
    archiveRetentionDays: amount(0, "Days an archived transcript is kept. 0 is for ever."),
    agentToAgent: section({
      maxPingPongTurns: z
        .int()
        .min(0)
        .max(20)
        .default(5)
        .describe("How often two sessions may answer each other after a `sessions_send`."),
    }),
  }),
  dailyBudget: budgetSchema.optional().describe("A ceiling on the tenant's model use in one UTC day."),
  monthlyBudget: budgetSchema.optional().describe("A ceiling on the tenant's model use in one calendar month, in UTC."),
  users: group({
    dailyBudget: budgetSchema.optional().describe("A ceiling on each end user's model use in one UTC day."),
    requestsPerMinute: z
      .int()
      .positive()
      .optional()
      .describe("How many POST requests and chat messages each end user may send. Beyond that, new work is refused."),
    storedFileBytes: z
      .int()
      .positive()
      .optional()
      .describe(
        `The storage for each end user's uploads, attachments and produced files. The default is ${DEFAULT_USER_FILE_BYTES / 1e6} MB.`,
      ),
    anyChat: flag("Whether an end user's agent may post to other chats than the user's own."),
    fromChannels: flag("Whether the sender of a direct message is the end user `<channel>:<senderId>`."),
  }),
  http: group({
    allowedOrigins: z
      .array(z.string().refine(isOrigin, "an origin is a scheme and a host, such as https://app.example.com, or *."))
      .optional()
      .describe("The origins whose pages may call the API, or `*`."),
  }),
  approvals: approvalsSchema.prefault({}),
});

/** A config with its defaults filled in. Strings may still hold `${NAME}`: see `fillSecrets`. */
export interface Config extends Core {
  tools: ToolsConfig;
  session: SessionConfig;
}

// An extension declares its own keys in one of these three.
type Core = z.infer<typeof coreSchema>;
export interface ToolsConfig extends NonNullable<Core["tools"]> {}
export interface SessionConfig extends NonNullable<Core["session"]> {}
