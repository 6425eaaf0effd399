import { z } from "zod";
import { spawnArgsSchema } from "../../../../api/tasks.ts";
import { findAgent, subagentSettings } from "../../../../config/agents.ts";
import { Refusal } from "../../../../refusal.ts";
import { spawningCollector, spawnParameters } from "../../hooks.ts";
import type { Session } from "../../session.ts";
import { defineTool, errorResult, jsonResult, type Tool } from "../../tools/tool.ts";
import { jsonSchemaOf } from "../../tools/toolbox.ts";
import { ignored } from "../../tools/warnings.ts";
import type { Child } from "../protocol.ts";
import { defaultModels, spawnableAgents } from "./choose.ts";
import { spawn } from "./spawn.ts";
import { collectorFields, completionSchema, type SpawnToolArgs, spawnToolSchema } from "./spawn-args.ts";

const ALWAYS = [
  "task",
  "taskName",
  "label",
  "model",
  "thinking",
  "runTimeoutSeconds",
  "cleanup",
  "context",
  "tools",
  "budget",
  "outputSchema",
];

/** The names of a budget's fields tell a model enough. */
const described = spawnArgsSchema.extend({
  ...collectorFields,
  ...completionSchema.shape,
  attachments: z.array(z.object({ fileId: z.string() })).optional(),
  budget: z.object({ tokens: z.int(), usd: z.number() }).partial().optional().describe("Only if one was asked for"),
});

/** A model fills in what it is shown, so it is shown only what would be honoured here. */
function shownSchema(session: Session, inFull: boolean): Record<string, unknown> {
  const { config, state, run, chat, parts } = session;
  const { defaults, list } = config.agents;
  const hasThreads = chat && !chat.threads.whyNoSpawn(config, run?.route ?? state.originRoute);
  const hasSandbox = [defaults, ...list].some((agent) => (agent.sandbox?.mode ?? "off") !== "off");
  const ofRuntimes = parts.runtimes.flatMap((runtime) => runtime.spawnParameters?.(session) ?? []);
  const namesAgents =
    ofRuntimes.includes("runtime") ||
    subagentSettings(config, state.agentId).requireAgentId ||
    spawnableAgents(session).some((id) => id !== state.agentId);
  const shown = [
    ...ALWAYS,
    ...(namesAgents ? ["agentId"] : []),
    ...(hasSandbox ? ["sandbox"] : []),
    ...(hasThreads ? ["thread", "mode"] : []),
    ...(parts.files?.canPassFiles(session) ? ["attachments"] : []),
    ...ofRuntimes,
    ...(inFull ? Object.keys(completionSchema.shape) : []),
    ...session.emit(spawnParameters, undefined).flat(),
  ];
  const schema = jsonSchemaOf(described);
  const properties = Object.entries(schema.properties as object).filter(([name]) => shown.includes(name));
  return { ...schema, properties: Object.fromEntries(properties) };
}

function completionOf({ config, state }: Session, args: SpawnToolArgs): Child["completion"] {
  if (!args.completionTarget) return args.expectsCompletionMessage === false ? "none" : undefined;
  const runtime = args.runtime ?? findAgent(config, args.agentId ?? state.agentId)?.runtime?.type;
  const conflicts = {
    'the runtime "acp"': runtime === "acp",
    collect: args.collect,
    thread: args.thread,
    'mode "session"': args.mode === "session",
    "expectsCompletionMessage: false": args.expectsCompletionMessage === false,
  };
  const conflict = Object.entries(conflicts).find(([, isGiven]) => isGiven)?.[0];
  if (conflict)
    throw new Refusal(400, "invalid_request", `completionTarget does not go with ${conflict}. Leave one out.`);
  return "private";
}

export const spawnTool: Tool = defineTool({
  name: "sessions_spawn",
  description: "Start a sub-agent in the background. It returns at once; the result comes later by itself.",
  parameters: spawnToolSchema,
  schema: shownSchema,
  mainParameters: ["task", "agentId", "runtime"],
  warnings(args, { config, state }) {
    const runtime = args.runtime ?? findAgent(config, args.agentId ?? state.agentId)?.runtime?.type;
    return [
      ...(runtime === "acp" ? [] : ignored(args, ["resumeSessionId", "streamTo"], 'it is for the runtime "acp"')),
      ...(args.collect ? [] : ignored(args, ["groupId"], "it goes with collect: true")),
    ];
  },
  apply(args, { session, inTurn }) {
    const completion = completionOf(session, args);
    if (args.attachments) session.parts.files?.assertMayPass(session, args.attachments);
    if (!args.collect) return jsonResult(spawn(session, args, { inTurn, completion }));
    return (
      session.first(spawningCollector, { args, inTurn }) ??
      errorResult("This service has no collector children. Leave out collect.")
    );
  },
});

export const agentsListTool: Tool = defineTool({
  name: "agents_list",
  description: "List the agents that you may name as agentId in sessions_spawn.",
  parameters: z.object({}),
  apply(_args, { session }) {
    const { config, state } = session;
    const agents = spawnableAgents(session).map((id) => {
      const { name, runtime } = findAgent(config, id) ?? {};
      return runtime?.type === "acp"
        ? { id, name, runtime: "acp" }
        : { id, name, runtime: "subagent", model: defaultModels(session, id)[0] };
    });
    const { requireAgentId = false } = subagentSettings(config, state.agentId);
    return jsonResult({
      requester: state.agentId,
      requireAgentId,
      agents: [
        ...agents,
        ...session.parts.runtimes.flatMap((it) => (it.agents?.(session) ?? []).map((id) => ({ id, runtime: it.name }))),
      ],
    });
  },
});
