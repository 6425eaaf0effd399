import { z } from "zod";
import { sessionAddress } from "../../actor/address.ts";
import { textOf } from "../../api/entries.ts";
import { defaultAgentId } from "../../config/agents.ts";
import type { Config } from "../../config/schema.ts";
import { resolveModel } from "../../models/catalog.ts";
import { parseCommand } from "../../objects/session/commands/parse.ts";
import { agentIdIn, assertAgent, resolveKey } from "../../objects/session/keys.ts";
import {
  awaitsResults,
  type CompletionRequest,
  findRunning,
  numberRequest,
} from "../../objects/session/requests/completion.ts";
import type { RunSettings } from "../../objects/session/requests/completion-settings.ts";
import { parseClientCallId } from "../../objects/session/tools/client-tools.ts";
import { Refusal } from "../../refusal.ts";
import { callerOf } from "../context.ts";
import { type AppContext, askObject, idempotencyHeaders } from "../kit.ts";
import { digestOf, warnIfKeyReused } from "../repeats.ts";
import { findSession } from "../session-key.ts";
import { assertTokenAgent } from "../users.ts";
import { warn } from "../warnings.ts";
import { type Input, invalid } from "./conversation.ts";

// Which agent and which session a request is for. Both of OpenAI's protocols say that in the same way.

export const openAiHeaders = idempotencyHeaders.extend({
  "x-openclaw-session-key": z.string().optional().describe("The session to write to"),
  "x-openclaw-agent-id": z.string().optional().describe("The agent, if `model` names none"),
  "x-openclaw-model": z.string().optional().describe("The model behind the agent, for this request"),
});

interface Body {
  model: string;
  user?: string | null;
  stream?: boolean | null;
}

/** Nothing where the request leaves the agent to the session's key or the default. */
export function agentNamedBy(config: Config, model: string): string | undefined {
  const match = /^(?:covey|openclaw)(?:[/:](.+))?$|^agent:(.+)$/.exec(model.trim().toLowerCase());
  if (!match) {
    const hint = `Use "covey" or "covey/${defaultAgentId(config)}"; the header x-openclaw-model picks the model behind it.`;
    throw new Refusal(404, "unknown_agent", `"model" names an agent, and "${model}" is none. ${hint}`);
  }
  const agentId = match[1] ?? match[2];
  if (agentId === undefined || agentId === "default") return undefined;
  assertAgent(config, agentId);
  return agentId;
}

export interface Recipient {
  agentId: string;
  /** Whether the request has named the agent. */
  isNamed: boolean;
  /** The session that it has named, if any. */
  sessionKey?: string;
}

export function readRecipient(c: AppContext, body: Body): Recipient {
  const { config } = c.var.tenant;
  const inHeader = c.req.header("x-openclaw-agent-id")?.toLowerCase();
  const named = agentNamedBy(config, body.model) ?? inHeader;
  if (inHeader && inHeader !== named) warn(c, "x-openclaw-agent-id", "`model` named the agent in its place.");
  const agentId = named ?? c.var.token?.agentId ?? defaultAgentId(config);
  assertTokenAgent(c, agentId);
  assertAgent(config, agentId);
  const recipient = { agentId, isNamed: named !== undefined };

  const keyInHeader = c.req.header("x-openclaw-session-key");
  if (body.user && keyInHeader) warn(c, "user", "The header x-openclaw-session-key named the session in its place.");
  const name = keyInHeader || (body.user && `openai-user:${body.user}`);
  if (!name) return recipient;
  const sessionKey = resolveKey(config, name, agentId);
  assertTokenAgent(c, agentIdIn(sessionKey));
  if (named && (agentIdIn(sessionKey) ?? named) !== named)
    throw invalid(`The session ${sessionKey} is not one of the agent "${named}".`);
  return { ...recipient, sessionKey };
}

export function toCompletionRequest(c: AppContext, body: Body, input: Input, extras: RunSettings): CompletionRequest {
  const { tenant } = c.var;
  const asked = c.req.header("x-openclaw-model");
  const model = asked ? resolveModel(tenant, asked)?.ref : undefined;
  if (asked && !model) throw new Refusal(400, "unknown_model", `x-openclaw-model: there is no model "${asked}".`);
  return {
    ...input,
    item: { ...input.item, model, extras },
    key: c.req.header("idempotency-key") ?? crypto.randomUUID(),
    digest: digestOf(JSON.stringify(body)),
    isRetry: Number(c.req.header("x-stainless-retry-count") ?? 0) > 0,
    // Text that may yet be sent back to the model cannot be shown.
    wantsDeltas: body.stream === true && !extras.outputSchema && !extras.clientTools?.required,
    scope: c.var.key.scope,
    by: callerOf(c),
    revision: tenant.revision,
  };
}

/** The key of a session of the user that the request acts for, or of no user. */
export async function keyOfOwnSession(c: AppContext, sessionId: string): Promise<string | undefined> {
  const found = await findSession(c, sessionId);
  return found && (found.user ?? undefined) === c.var.user?.id ? found.key : undefined;
}

/**
 * The session whose calls the request answers. The client's copy of the conversation lacks what the agent did with
 * its own tools, so a new session might do all that again.
 */
export async function sessionAwaiting(
  c: AppContext,
  agentId: string,
  { before, key, digest, isRetry }: CompletionRequest,
): Promise<string | undefined> {
  const call = parseClientCallId(before?.find((message) => message.role === "tool")?.callId ?? "");
  const sessionKey = call && (await keyOfOwnSession(c, call.sessionId));
  if (!call || !sessionKey || agentIdIn(sessionKey) !== agentId) return undefined;
  const awaits = await askObject(c, sessionAddress(sessionKey), awaitsResults, { seq: call.seq, key, digest, isRetry });
  return awaits ? sessionKey : undefined;
}

export interface Placed {
  sessionKey: string;
  request: CompletionRequest;
}

/** Only a repeat of an idempotency key, or a retry of a request that is still running, shares that one's session. */
export async function inNewSession(c: AppContext, agentId: string, request: CompletionRequest): Promise<Placed> {
  const { digest, isRetry } = request;
  const named = (name: string): string => resolveKey(c.var.tenant.config, `openai:${name}`, agentId);
  if (c.req.header("idempotency-key")) return { sessionKey: named(digestOf(request.key)), request };
  const numbered = (number: number): string => named(number > 1 ? `${digest}-${number}` : digest);
  const counter = sessionAddress(numbered(1));
  if (isRetry) {
    const sessionKey = numbered(await askObject(c, counter, numberRequest, { isRetry }));
    const key = await askObject(c, sessionAddress(sessionKey), findRunning, { digest });
    if (key) return { sessionKey, request: { ...request, key } };
  }
  return { sessionKey: numbered(await askObject(c, counter, numberRequest, { isRetry: false })), request };
}

export async function placeRequest(c: AppContext, recipient: Recipient, request: CompletionRequest): Promise<Placed> {
  const sessionKey = recipient.sessionKey ?? (await sessionAwaiting(c, recipient.agentId, request));
  return sessionKey ? { sessionKey, request } : inNewSession(c, recipient.agentId, request);
}

/** An answer says by itself that its key was used before. A command's reply does not. */
export async function warnIfCommandKeyReused(c: AppContext, { sessionKey, request }: Placed): Promise<void> {
  if (c.req.header("idempotency-key") && parseCommand(textOf(request.item.message)))
    await warnIfKeyReused(c, sessionAddress(sessionKey), [`command/${request.key}`], await c.req.json());
}
