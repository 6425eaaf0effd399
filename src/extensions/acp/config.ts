import { z } from "zod";
import { isTable, setDefault, valueAt } from "../../config/document.ts";
import { mapOf, section, text } from "../../config/keys.ts";
import type { ConfigPart } from "../../config/part.ts";
import { runnerName } from "../../config/sections/exec.ts";

const harnessName = z.string().trim().toLowerCase();

const backend = z
  .object({
    url: z
      .string()
      .regex(/^(?:(?:wss?|https?):\/\/|\$\{)/, "it must start with ws://, wss://, http:// or https://")
      .optional()
      .describe("The address of a `covey acp-bridge`, or of another ACP WebSocket server."),
    runner: runnerName.optional().describe("In place of `url`: the [runner](runners.md) that offers the harnesses."),
    token: text("Sent as `Authorization: Bearer`."),
    headers: mapOf(z.string(), "Further headers, such as a tunnel's."),
    cwd: text(
      "The working folder of its harnesses, unless an agent names one. A server that is not a bridge needs an absolute one.",
    ),
  })
  .refine(({ url, runner }) => url !== undefined || runner !== undefined, {
    path: ["url"],
    message: "it needs a url or a runner",
  });

const acpSchema = z.object({
  enabled: z.boolean().default(true).describe("With `false`, spawns are refused and the runs under way end."),
  backends: z.record(z.string(), backend).default({}).describe("The servers that reach harnesses, by name."),
  backend: text(
    "The entry of `backends` to use. The default is the first. OpenClaw's `acpx` needs an entry of that name.",
  ),
  fallbacks: z
    .array(z.string())
    .default([])
    .describe("Backends to try, in order, when `backend` opens no session. A session stays where it began."),
  defaultAgent: harnessName.optional().describe("The harness of a spawn that has no `agentId`."),
  allowedAgents: z
    .array(harnessName)
    .default([])
    .describe("The only harnesses that may be spawned. Models are told these names. An empty list allows all."),
  maxConcurrentSessions: z.int().min(1).optional().describe("A run waits while its bridge has this many harnesses."),
  permissionMode: z
    .enum(["deny-all", "approve-reads", "approve-all"])
    .default("deny-all")
    .describe(
      "Which of a harness's permission requests are granted. `approve-reads` grants those that it marks as `read` or `search`.",
    ),
  nonInteractivePermissions: z
    .enum(["deny", "fail"])
    .default("deny")
    .describe("Whether a request that is not granted lets the harness go on, or fails the run."),
  dispatch: section({
    enabled: z.boolean().default(true).describe("Whether a harness takes messages after its task."),
  }),
  stream: section({
    deliveryMode: z
      .enum(["final_only", "live"])
      .default("final_only")
      .describe("Whether a bound thread gets only a harness's answers, or its progress too."),
    repeatSuppression: z.boolean().default(true).describe("Leave out a line of progress that repeats the last."),
    tagVisibility: z
      .record(z.string(), z.boolean())
      .default({})
      .describe(
        "The kinds of ACP update that count as progress. `agent_message_chunk` and `tool_call` are on; `tool_call_update`, `plan` and `agent_thought_chunk` are off.",
      ),
  }),
  runtime: section({
    ttlMinutes: z
      .number()
      .min(0)
      .max(1440)
      .default(10)
      .describe("How long a thread's harness is kept while idle. A restart or an eviction ends it sooner."),
  }),
});
export type AcpConfig = z.infer<typeof acpSchema>;

declare module "../../config/schema.ts" {
  interface Config {
    acp: z.infer<typeof acpSchema>;
  }
}

const config: ConfigPart = {
  keys: { acp: acpSchema.prefault({}) },
  newKeys: ["acp.backends.*.runner"],
  translate(input) {
    const plugin = valueAt(input, ["plugins", "entries", "acpx", "config"]);
    for (const key of ["permissionMode", "nonInteractivePermissions"]) {
      if (isTable(plugin) && key in plugin) setDefault(input, ["acp", key], plugin[key]);
    }
    return [];
  },
  advise: ({ acp }) =>
    [acp.backend ?? [], acp.fallbacks]
      .flat()
      .filter((name) => acp.enabled && !Object.hasOwn(acp.backends, name))
      .map((name) => ({
        path: ["acp", name === acp.backend ? "backend" : "fallbacks"],
        message: `acp.backends has no "${name}". Run covey acp-bridge where the harnesses are, and add its url and token there.`,
      })),
};

export default config;
