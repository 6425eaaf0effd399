import { type Address, sessionAddress } from "../../actor/address.ts";
import type { Endpoint } from "../../actor/handlers.ts";
import { admitText } from "../../http/admit-text.ts";
import type { AppContext } from "../../http/kit.ts";
import { follow } from "../../http/openai/follow.ts";
import {
  inNewSession,
  keyOfOwnSession,
  type Placed,
  placeRequest,
  type Recipient,
  sessionAwaiting,
  warnIfCommandKeyReused,
} from "../../http/openai/session.ts";
import { assertTokenAgent } from "../../http/users.ts";
import { warn } from "../../http/warnings.ts";
import { agentIdIn } from "../../objects/session/keys.ts";
import { type CompletionRequest, commandTextOf } from "../../objects/session/requests/completion.ts";
import { Refusal } from "../../refusal.ts";
import { placeOf } from "./ids.ts";
import {
  createEndpoint,
  type NewResponse,
  type SessionResponseEvent,
  type Snapshot,
  SUPERSEDED,
  unknownResponse,
} from "./protocol.ts";
import type { SessionEvents } from "./stream.ts";
import type { ResponseSettings } from "./wire.ts";

export interface Connection {
  accepted: Snapshot;
  events: SessionEvents;
}

export type Started = Connection & { sessionKey: string };

/** A refusal comes before the first event, while it can still be a status. */
export async function connect(c: AppContext, address: Address, endpoint: Endpoint, body: object): Promise<Connection> {
  const events = follow<SessionResponseEvent>(c, address, endpoint, body);
  return { accepted: (await events.next()).value as Snapshot, events };
}

async function startIn(
  c: AppContext,
  placed: Placed,
  settings: ResponseSettings,
  origin?: Pick<NewResponse, "previous" | "branchOf">,
): Promise<Started> {
  const { sessionKey, request } = placed;
  await warnIfCommandKeyReused(c, placed);
  const created: NewResponse = { request, settings, ...origin };
  return { sessionKey, ...(await connect(c, sessionAddress(sessionKey), createEndpoint, created)) };
}

/**
 * A conversation goes on in its session. It branches into a new one if it has gone on since that response, or if
 * another agent is to answer. A session that the request names has only one history, and so never branches.
 */
async function startAfter(
  c: AppContext,
  previousId: string,
  recipient: Recipient,
  given: CompletionRequest,
  settings: ResponseSettings,
): Promise<Started> {
  const place = placeOf("resp", previousId);
  const sessionKey = place && (await keyOfOwnSession(c, place.sessionId));
  if (!place || !sessionKey) throw unknownResponse(previousId);
  const ownAgentId = agentIdIn(sessionKey) ?? recipient.agentId;
  assertTokenAgent(c, ownAgentId);
  const agentId = recipient.isNamed ? recipient.agentId : ownAgentId;
  if (recipient.sessionKey && recipient.sessionKey !== sessionKey)
    warn(c, "previous_response_id", "Its conversation was continued, and not the session that the request names.");

  // Some SDKs name the same previous response in every step of a turn, and repeat the steps since.
  const awaiting = given.history.length > 0 ? await sessionAwaiting(c, agentId, given) : undefined;
  if (awaiting) return startIn(c, { sessionKey: awaiting, request: given }, settings);

  const before = [...given.history, ...(given.before ?? [])];
  const request = { ...given, history: [], before };
  if (agentId === ownAgentId) {
    const previous = { ...place, mustBeLatest: recipient.sessionKey !== sessionKey };
    try {
      return await startIn(c, { sessionKey, request }, settings, { previous });
    } catch (error) {
      if (!(error instanceof Refusal && error.type === SUPERSEDED.type)) throw error;
    }
  }
  return startIn(c, await inNewSession(c, agentId, request), settings, { branchOf: { ...place, sessionKey } });
}

export async function startResponse(
  c: AppContext,
  recipient: Recipient,
  request: CompletionRequest,
  settings: ResponseSettings,
): Promise<Started> {
  const previousId = settings.previous_response_id;
  // A request that follows a response may branch, which copies its conversation to a new session.
  const named = recipient.sessionKey && !previousId ? sessionAddress(recipient.sessionKey) : undefined;
  await admitText(c, commandTextOf(request), named);
  if (previousId) return startAfter(c, previousId, recipient, request, settings);
  return startIn(c, await placeRequest(c, recipient, request), settings);
}
