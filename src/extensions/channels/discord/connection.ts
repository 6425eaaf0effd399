import type { APIGatewayBotInfo, APIRole, GatewayReadyDispatchData, GatewaySendPayload } from "discord-api-types/v10";
import type { ConfiguredActor } from "../../../actor/configured-actor.ts";
import { withTimeout } from "../../../actor/time.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { messageOf, Refusal } from "../../../refusal.ts";
import { type Account, requireAccount, withSecrets } from "../accounts.ts";
import { admit, type Ingress } from "../admit.ts";
import { channelsLimits } from "../limits.ts";
import { transportFor } from "../open.ts";
import { ChatFailure, createCache, httpFailure } from "../service.ts";
import { type Call, channelPath, restApi, tokenOf } from "./api.ts";
import { type Channel, channelSchema, readGatewayMessage, readInteraction } from "./events.ts";
import { change, stateOf } from "./gateway-state.ts";
import { type Dispatch, runSocket, SESSION_OVER } from "./socket.ts";

const INTENT = { guildMessages: 1 << 9, directMessages: 1 << 12, messageContent: 1 << 15 };
const DAY_MS = 86_400_000;
/** The session was invalidated, was resumed at a wrong place, or has timed out. */
const NOT_RESUMABLE = new Set([4003, 4007, SESSION_OVER]);
/** Connecting again would only use up the day's identifies. */
const FINAL_CLOSES: Record<number, string> = {
  4004: "Discord refused the token.",
  4010: "Discord refused the shard.",
  4011: "The bot is in too many servers for one connection.",
  4012: "Discord refused the API version.",
  4013: "Discord refused the intents.",
  4014: "The bot lacks the Message Content intent. Turn it on in Discord, or set intents.messageContent to false.",
};

const channels = createCache<Channel>();
const botRoles = createCache<string[]>();

export interface Connection {
  close(code?: number): void;
}

/** Opens the socket, resuming the stored session if there is one. `onEnd` gets the reason, and whether it is final. */
export async function connect(
  gateway: ConfiguredActor,
  account: Account,
  onEnd: (failure: ChatFailure) => void,
): Promise<Connection> {
  const settings = withSecrets(account.settings, gateway.tenant);
  const transport = transportFor(gateway.host, gateway.tenant);
  const call = restApi(settings, transport);
  const { session } = stateOf(gateway);
  const token = tokenOf(settings);
  const content = settings.intents?.messageContent === false ? 0 : INTENT.messageContent;
  const intents = INTENT.guildMessages | INTENT.directMessages | content;
  const greeting: GatewaySendPayload = session
    ? { op: 6, d: { token, session_id: session.id, seq: session.seq } }
    : { op: 2, d: { token, intents, properties: { os: "workers", browser: "covey", device: "covey" } } };

  const url = new URL((session?.url ?? (await startSession(gateway, call))).replace(/^ws/, "http"));
  url.search = "v=10&encoding=json";
  const response = await withTimeout(gateway.host, channelsLimits.chatRequestTimeoutMs, () =>
    transport.fetch(url.href, { headers: { upgrade: "websocket" } }),
  );
  if (!response.webSocket) throw new Error(httpFailure("The Gateway", response.status, "").message);

  // Events are handled one at a time, and the end after them, so a resume starts just after the last one stored.
  let work = Promise.resolve();
  let hasEnded = false;
  const inOrder = (step: () => Promise<void> | void): void => {
    const before = work;
    work = gateway.background(() => before.then(() => (hasEnded ? undefined : step())));
  };
  const end = (reason: string, permanent: boolean): void => {
    hasEnded = true;
    socket.close();
    onEnd(new ChatFailure(reason, { permanent }));
  };
  const socket = runSocket(response.webSocket, gateway.host, {
    greeting,
    lastSeq: session?.seq ?? null,
    onDispatch: (event) =>
      inOrder(() => handle(gateway, account.id, call, event).catch((error) => end(messageOf(error), false))),
    onClose: (code) =>
      inOrder(() => {
        if (NOT_RESUMABLE.has(code) || code in FINAL_CLOSES) change(gateway, { session: undefined });
        end(FINAL_CLOSES[code] ?? `The connection closed with ${code}.`, code in FINAL_CLOSES);
      }),
  });
  return {
    close(code) {
      hasEnded = true;
      socket.close(code);
    },
  };
}

/** Gives the Gateway's address, and counts the Identify that is about to be sent. */
async function startSession(gateway: ConfiguredActor, call: Call): Promise<string> {
  const nowMs = gateway.host.now();
  const recent = stateOf(gateway).identifiedAtMs.filter((atMs) => atMs > nowMs - DAY_MS);
  const usedUp = (retryAfterMs: number) =>
    new ChatFailure("The bot has used up today's Gateway sessions.", { permanent: false, retryAfterMs });
  if (recent.length >= channelsLimits.gatewayIdentifiesPerDay) throw usedUp((recent[0] ?? nowMs) + DAY_MS - nowMs);
  const { url, session_start_limit: limit } = await call<APIGatewayBotInfo>("GET", "/gateway/bot");
  if (limit.remaining < 1) throw usedUp(limit.reset_after);
  change(gateway, { identifiedAtMs: [...recent, nowMs] });
  return url;
}

async function handle(gateway: ConfiguredActor, accountId: string, call: Call, { t, s, d }: Dispatch): Promise<void> {
  if (t === "READY") {
    const { session_id: id, resume_gateway_url: url, user } = d as GatewayReadyDispatchData;
    change(gateway, { session: { id, url, seq: s, botId: user.id } });
  }
  const { session } = stateOf(gateway);
  if (!session) return;
  if (t === "READY" || t === "RESUMED") change(gateway, { failures: 0, error: undefined });
  try {
    await pass(gateway, accountId, call, t, d, session.botId);
  } catch (error) {
    if (!(error instanceof Refusal || (error instanceof ChatFailure && error.permanent))) throw error;
    gateway.log("warn", "chat.dropped", { channel: "discord", error: hideSecrets(error.message, gateway.tenant) });
  }
  if (stateOf(gateway).session === session) change(gateway, { session: { ...session, seq: s } });
}

async function pass(
  gateway: ConfiguredActor,
  accountId: string,
  call: Call,
  type: string,
  event: unknown,
  botId: string,
): Promise<void> {
  await gateway.prepare(0);
  const account = requireAccount(gateway.config, { channel: "discord", accountId });
  const ingress: Ingress = {
    network: gateway.host,
    tenant: gateway.tenant,
    log: (...line) => gateway.log("info", ...line),
  };
  if (type === "MESSAGE_CREATE") {
    const { tenant } = gateway.self;
    const message = await readGatewayMessage(event, botId, {
      channel: (id) => channels(`${tenant}/${id}`, async () => channelSchema.parse(await call("GET", channelPath(id)))),
      botRoles: (guildId) =>
        botRoles(`${tenant}/${guildId}/${botId}`, async () => {
          const roles = await call<APIRole[]>("GET", `/guilds/${guildId}/roles`);
          return roles.filter(({ tags }) => tags?.bot_id === botId).map(({ id }) => id);
        }),
    });
    if (message) await admit(ingress, account, message);
  }
  if (type !== "INTERACTION_CREATE") return;
  const { message, acknowledge } = readInteraction(event);
  const admitted = message !== undefined && (await admit(ingress, account, message));
  const { id, token } = event as { id: string; token: string };
  await call("POST", `/interactions/${id}/${token}/callback`, await acknowledge(admitted).json<object>());
}
