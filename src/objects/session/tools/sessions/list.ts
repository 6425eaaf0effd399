import { z } from "zod";
import { sessionAddress, TENANT } from "../../../../actor/address.ts";
import { type SessionRecord, sessionKindSchema } from "../../../../api/records.ts";
import { limits } from "../../../../limits/index.ts";
import { redactCredentials } from "../../../../text/redact.ts";
import { listSessions, listTasks } from "../../../tenant/protocol.ts";
import { excerpt } from "../../outputs.ts";
import type { Session } from "../../session.ts";
import { publishTree } from "../../subagents/parent/publish-tree.ts";
import { defineTool, jsonResult, type Tool } from "../tool.ts";
import { lowered } from "../warnings.ts";
import { readHistory } from "./history.ts";
import { canSee, viewerOf, visibilityOf, visibleAgents } from "./visibility.ts";

const parameters = z.object({
  kinds: z.array(sessionKindSchema).optional(),
  label: z.string().max(limits.labelChars).optional(),
  agentId: z.string().max(64).optional(),
  search: z.string().max(200).optional(),
  activeMinutes: z.number().min(0).optional(),
  limit: z.int().min(0).optional(),
  messageLimit: z.int().min(0).optional().describe("Recent messages for each row"),
  includeDerivedTitles: z.boolean().optional(),
  includeLastMessage: z.boolean().optional(),
});
type Args = z.infer<typeof parameters>;

const PREVIEW_CHARS = 200;
const LINKED_CHILDREN = 50;

/** The children that are live, or ended recently. */
async function linkedChildren(session: Session, { key, ancestors }: SessionRecord): Promise<string[]> {
  if (ancestors.length >= session.config.agents.defaults.subagents.maxSpawnDepth) return [];
  const { data } = await session.ask(TENANT, listTasks, { requesterSessionKey: key, limit: LINKED_CHILDREN });
  return data
    .filter(({ endedAt = Infinity }) => session.host.now() - endedAt < limits.recentMs)
    .filter(({ sessionKey, agentId }) =>
      canSee(session.config, viewerOf(session), { key: sessionKey, agentId, ancestors: [...ancestors, key] }),
    )
    .map((task) => task.sessionKey);
}

async function rowOf(session: Session, record: SessionRecord, args: Args): Promise<object> {
  const { ancestors, title, usage, archivedAt, busy, ...shown } = record;
  const wanted = Math.min(args.messageLimit ?? 0, limits.listedMessages);
  const request = { viewer: viewerOf(session), limit: Math.max(wanted, 1), includeTools: false };
  const [children, history] = await Promise.all([
    linkedChildren(session, record),
    wanted > 0 || args.includeLastMessage ? session.ask(sessionAddress(record.key), readHistory, request) : undefined,
  ]);
  const isLinked = record.state !== "idle" || session.host.now() - record.updatedAt < limits.recentMs;
  return {
    ...shown,
    inputTokens: usage.input,
    outputTokens: usage.output,
    totalTokens: usage.input + usage.output,
    parentSessionKey: isLinked ? ancestors.at(-1) : undefined,
    childSessions: children.length > 0 ? children : undefined,
    derivedTitle: args.includeDerivedTitles ? redactCredentials(record.label ?? title ?? "").text : undefined,
    lastMessagePreview: args.includeLastMessage
      ? excerpt(history?.messages.at(-1)?.text ?? "", PREVIEW_CHARS)
      : undefined,
    messages: wanted > 0 ? history?.messages : undefined,
  };
}

export const listTool: Tool = defineTool({
  name: "sessions_list",
  description: "List the sessions that you may see, the most recently updated first.",
  brief: { description: "List sessions." },
  rare: true,
  parameters,
  warnings: ({ limit, messageLimit }) => [
    ...lowered("limit", limit, limits.listedSessions),
    ...lowered("messageLimit", messageLimit, limits.listedMessages),
  ],
  repeatable: true,
  parallel: true,
  async execute(args, { session }) {
    const { config } = session;
    const viewer = viewerOf(session);
    const { kinds, label, agentId, search, activeMinutes } = args;
    const limit = Math.min(args.limit || 50, limits.listedSessions);
    await publishTree(session);
    const { data, next } = await session.ask(TENANT, listSessions, {
      kinds: kinds?.length ? kinds : undefined,
      label,
      agentId,
      search,
      updatedSince: activeMinutes ? session.host.now() - activeMinutes * 60_000 : undefined,
      within: { tree: viewer.key, agentIds: visibleAgents(config, viewer) },
      limit: visibilityOf(config, viewer) === "self" ? limits.pageRows : limit,
    });
    const visible = data.filter((record) => canSee(config, viewer, record));
    const sessions = await Promise.all(visible.map((record) => rowOf(session, record, args)));
    return jsonResult({ count: sessions.length, sessions, hasMore: next !== null && sessions.length === limit });
  },
});
