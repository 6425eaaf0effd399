import { erasing } from "../../../actor/actor.ts";
import { type Address, keyOf, TENANT } from "../../../actor/address.ts";
import type { ConfiguredActor } from "../../../actor/configured-actor.ts";
import { defineCall, defineMessage, defineTimer, type Handlers } from "../../../actor/handlers.ts";
import { registerWithTenant } from "../../../actor/maintenance.ts";
import { backoffMs } from "../../../actor/time.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { messageOf, Refusal } from "../../../refusal.ts";
import { type Account, findAccount, withSecrets } from "../accounts.ts";
import { sha256 } from "../digest.ts";
import { channelsLimits } from "../limits.ts";
import { ChatFailure } from "../service.ts";
import type { Connection } from "./connection.ts";
import { change, stateOf } from "./gateway-state.ts";

/** The config has changed: the object connects, or stops, as it now says. */
export const reviewGateway = defineMessage<void>("gateway.review");
/** To the `Tenant` object: the Gateway has given up with this error, or, without one, tries again. */
export const gatewayHalted = defineMessage<{ error?: string }>("gateway.halted");
/** Tries again after a final refusal, and tells how the last attempt went. */
export const restartGateway = defineCall<void, { connected: boolean; error?: string }>("gateway.restart");

const check = defineTimer("gateway.check");
const PREFIX = "discord-gateway/";
/** Ends the session, so that the bot shows as offline at once. */
const CLOSE_FOR_GOOD = 1000;
/** A resume address that fails this often is given up for a new session. */
const RESUME_ATTEMPTS = 5;

const connections = new WeakMap<ConfiguredActor, Connection>();
const reviewing = new WeakSet<ConfiguredActor>();

export function gatewayAddress(accountId: string): Address {
  return `gateway:${PREFIX}${accountId}`;
}

function disconnect(gateway: ConfiguredActor): void {
  connections.get(gateway)?.close(CLOSE_FOR_GOOD);
  connections.delete(gateway);
}

function wantedAccount(gateway: ConfiguredActor): Account | undefined {
  const accountId = keyOf(gateway.self.address).slice(PREFIX.length);
  const account = findAccount(gateway.config, { channel: "discord", accountId });
  return account?.settings.gateway && !gateway.tenant.suspended ? account : undefined;
}

async function keepConnected(gateway: ConfiguredActor, account: Account): Promise<void> {
  const { token, apiRoot, intents } = withSecrets(account.settings, gateway.tenant);
  const settings = sha256(JSON.stringify([token, apiRoot, intents]));
  if (settings !== stateOf(gateway).settings) {
    disconnect(gateway);
    change(gateway, { settings, session: undefined, failures: 0 });
  }
  if (connections.has(gateway)) return;
  const { connect } = await import("./connection.ts");
  connections.set(gateway, await connect(gateway, account, (failure) => lost(gateway, failure)));
  if (!wantedAccount(gateway)) disconnect(gateway);
}

function lost(gateway: ConfiguredActor, cause: unknown): void {
  connections.delete(gateway);
  const failure = cause instanceof ChatFailure ? cause : undefined;
  const isFinal = failure?.permanent || cause instanceof Refusal;
  const error = hideSecrets(messageOf(cause), gateway.tenant);
  gateway.log(isFinal ? "error" : "info", "gateway.disconnected", { error });
  gateway.db.transact(() => {
    const failures = stateOf(gateway).failures + 1;
    change(gateway, { failures, error, ...(failures > RESUME_ATTEMPTS && { session: undefined }) });
    const pauseMs = failure?.retryAfterMs ?? backoffMs(gateway.host, failures, 1000, 120_000);
    if (!isFinal) return gateway.timers.set(check, gateway.host.now() + pauseMs);
    gateway.timers.clear(check);
    change(gateway, { halted: true });
    gateway.send(TENANT, gatewayHalted, { error });
  });
}

function review(gateway: ConfiguredActor): void {
  if (stateOf(gateway).halted) {
    change(gateway, { halted: undefined });
    gateway.send(TENANT, gatewayHalted, {});
  }
  const account = wantedAccount(gateway);
  if (!account) {
    disconnect(gateway);
    gateway.timers.clear(check);
    change(gateway, { session: undefined, failures: 0, error: undefined });
    return;
  }
  registerWithTenant(gateway);
  gateway.timers.set(check, gateway.host.now() + channelsLimits.gatewayCheckMs);
  gateway.db.afterCommit(() => {
    if (reviewing.has(gateway)) return;
    reviewing.add(gateway);
    void gateway.background(() =>
      keepConnected(gateway, account)
        .catch((error: unknown) => lost(gateway, error))
        .finally(() => reviewing.delete(gateway)),
    );
  });
}

export const gatewayHandlers: Handlers<ConfiguredActor> = [
  reviewGateway.handle(review),
  check.handle(review),
  erasing.handle(disconnect),
  restartGateway.handle((gateway: ConfiguredActor) => {
    const { error } = stateOf(gateway);
    const connected = connections.has(gateway) && !error;
    gateway.db.transact(() => review(gateway));
    return { connected, error };
  }),
];
