// Between a session, the hub and the Worker. The hub is the object that holds one runner's connection and commands.
import type { Address } from "../../actor/address.ts";
import { defineCall, defineEndpoint, defineMessage } from "../../actor/handlers.ts";
import type { Command, ExchangeAnswer, ExchangeRequest, Question, Report } from "./wire.ts";

export { RUNNER_PREFIX as HUB_PREFIX, runnerAddress as hubAddress } from "../../actor/address.ts";

export const startCommand = defineMessage<{ id: string; command: Command; workspace: Address }>("runner.start");
export const askCommand = defineMessage<{ id: string; question: Question }>("runner.ask");
export const stopCommand = defineMessage<{ id: string }>("runner.stop");
/** Like `stopCommand`, but the command can report nothing more, and change no more files. */
export const abandonCommand = defineMessage<{ id: string }>("runner.abandon");
/** The workspace has been erased, so the runner must remove its copy. */
export const removeCopy = defineMessage<{ workspace: Address }>("runner.removeCopy");
export const dropKey = defineMessage<{ keyId: string }>("runner.dropKey");

export const commandReported = defineMessage<Report>("runner.report");
export const presenceChanged = defineMessage<{ id: string; isAway: boolean }>("runner.presence");

/** One process of a runner, under the key that it came with. */
export interface Caller {
  keyId: string;
  instance: string;
}

export interface About {
  sandbox: string;
  /** Its programs, each as `<kind>/<name>`. */
  offers: string[];
}

export interface Status extends Partial<About> {
  connected: boolean;
  connectedAt?: number;
  commands: number;
}

/** Makes the caller the runner of that name. The commands of an earlier process are lost. */
export const greet = defineCall<Caller & About, void>("runner.greet");
export const exchange = defineCall<Caller & ExchangeRequest, ExchangeAnswer>("runner.exchange");
/** A runner reaches a workspace only while it has a command there. */
export const findWorkspace = defineCall<Caller & { id: string }, { workspace: Address; sessionKey: string }>(
  "runner.workspace",
);
export const readStatus = defineCall<void, Status>("runner.status");

/** Both take the `Caller` in the query. The second also takes the `id` of the dial that it answers. */
export const controlEndpoint = defineEndpoint("/runner/control");
export const answerEndpoint = defineEndpoint("/runner/answer");
export const dialEndpoint = defineEndpoint("/runner/dial");
