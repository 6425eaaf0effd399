import * as acp from "@agentclientprotocol/sdk";
import type { Host } from "../../actor/host.ts";
import { withTimeout } from "../../actor/time.ts";
import { excerpt } from "../../objects/session/outputs.ts";
import { messageOf } from "../../refusal.ts";
import { acpLimits } from "./limits.ts";
import { type Socket, Unreachable } from "./socket.ts";
import type { HarnessRequest, Remote } from "./state.ts";
import { HANG_UP, PING } from "./wire.ts";

export interface Listener {
  update(update: acp.SessionUpdate): void;
  permit(request: acp.RequestPermissionRequest): acp.RequestPermissionOutcome;
}

const AUTH_REQUIRED = acp.RequestError.authRequired().code;
const ERROR_CHARS = 1000;

/** One connection to a harness, with one session. This module holds the SDK, so it is imported on first use. */
export class Link {
  /** Set by `open`. */
  remote!: Remote;
  takesImages = false;
  readonly #host: Host;
  readonly #socket: Socket;
  readonly #connection: acp.ClientConnection;
  /** Without a prompt nothing listens, and so the history that a harness replays is passed over. */
  #prompt: { listener: Listener; answer: Promise<unknown>; isCancelled: boolean } | undefined;

  constructor(host: Host, socket: Socket) {
    this.#host = host;
    this.#socket = socket;
    this.#connection = acp
      .client({ name: "covey" })
      .onNotification("session/update", ({ params }) => {
        if (this.#prompt && params.sessionId === this.remote.sessionId) this.#prompt.listener.update(params.update);
      })
      .onRequest("session/request_permission", ({ params }) => ({
        outcome: this.#prompt?.isCancelled === false ? this.#prompt.listener.permit(params) : { outcome: "cancelled" },
      }))
      .connect(socket.stream);
  }

  /** Takes up the session `earlierId`, or opens a new one. It gives the settings that the harness offers. */
  async open(backend: string, cwd: string, earlierId: string | undefined): Promise<acp.SessionConfigOption[]> {
    const { agent } = this.#connection;
    const hello: Promise<acp.InitializeResponse> = agent.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    const { protocolVersion, agentCapabilities: can } = await this.#await("start", hello);
    if (protocolVersion !== acp.PROTOCOL_VERSION) {
      throw new Error(`The harness speaks version ${protocolVersion} of ACP, and Covey ${acp.PROTOCOL_VERSION}.`);
    }
    this.takesImages = can?.promptCapabilities?.image ?? false;
    const resume = can?.sessionCapabilities?.resume ? "session/resume" : can?.loadSession ? "session/load" : undefined;
    const place = { cwd, mcpServers: [] };
    if (earlierId === undefined) {
      const opened: Promise<acp.NewSessionResponse> = agent.request("session/new", place);
      const { sessionId, configOptions } = await this.#await("open a session", opened);
      this.remote = { backend, sessionId, isResumable: resume !== undefined };
      return configOptions ?? [];
    }
    if (!resume) throw new Error("The harness cannot resume a session.");
    const request = agent.request(resume, { ...place, sessionId: earlierId });
    const resumed = await this.#await(`resume the session ${JSON.stringify(earlierId)}`, request);
    this.remote = { backend, sessionId: earlierId, isResumable: true };
    return resumed?.configOptions ?? [];
  }

  /** Chooses the model and the thinking level among the harness's own, and tells which of them it does not offer. */
  async choose({ model, thinking }: HarnessRequest, offered: acp.SessionConfigOption[]): Promise<string[]> {
    const unmet: string[] = [];
    let settings = offered;
    for (const [category, name, wanted] of [
      ["model", "model", model],
      ["thought_level", "thinking level", thinking],
    ]) {
      if (!wanted) continue;
      const setting = settings.find((it) => it.category === category);
      const options =
        setting?.type === "select" ? setting.options.flatMap((it) => ("group" in it ? it.options : it)) : [];
      const withoutProvider = wanted.slice(wanted.indexOf("/") + 1);
      const value = [wanted, withoutProvider].find((it) => options.some((option) => option.value === it));
      if (setting && value) {
        const params = { sessionId: this.remote.sessionId, configId: setting.id, value };
        const { agent } = this.#connection;
        const request: Promise<acp.SetSessionConfigOptionResponse> = agent.request("session/set_config_option", params);
        settings = (await this.#await(`set its ${name}`, request)).configOptions;
      } else {
        unmet.push(`${name} ${JSON.stringify(wanted)}`);
      }
    }
    return unmet;
  }

  async prompt(prompt: acp.ContentBlock[], listener: Listener): Promise<acp.StopReason> {
    const answer = this.#connection.agent.request("session/prompt", { sessionId: this.remote.sessionId, prompt });
    const current = { listener, answer, isCancelled: false };
    this.#prompt = current;
    try {
      return (await answer).stopReason;
    } catch (error) {
      // Some harnesses report a cancel as the error that it caused in them.
      if (current.isCancelled && error instanceof acp.RequestError) return "cancelled";
      throw this.#explain("finish", error);
    } finally {
      this.#prompt = undefined;
    }
  }

  cancel(): void {
    if (!this.#prompt || this.#prompt.isCancelled) return;
    this.#prompt.isCancelled = true;
    this.#connection.agent.notify("session/cancel", { sessionId: this.remote.sessionId }).catch(() => {});
  }

  /** Whether the other end still answers. If not, the link is closed: a Worker learns of a dead peer in no other way. */
  async probe(): Promise<boolean> {
    if (!(await this.#settles(this.#connection.agent.request(PING, {}), acpLimits.harnessAnswerMs))) {
      this.#socket.close(new Unreachable("The connection to the harness was lost (it answers no ping)."));
    }
    return !this.#socket.cause;
  }

  /** Lets the harness wind up, and resolves when the bridge has ended it. It never rejects. */
  async close(): Promise<void> {
    this.cancel();
    if (this.#prompt) await this.#settles(this.#prompt.answer, acpLimits.harnessGraceMs);
    await this.#settles(this.#connection.agent.request(HANG_UP, {}), 2 * acpLimits.harnessGraceMs);
    this.#socket.close(new Unreachable("The connection to the harness was closed."));
  }

  #settles(request: Promise<unknown>, timeoutMs: number): Promise<boolean> {
    const yes = (): boolean => true;
    return withTimeout(this.#host, timeoutMs, () => request.then(yes, yes)).catch(() => false);
  }

  #await<T>(action: string, request: Promise<T>): Promise<T> {
    return withTimeout(this.#host, acpLimits.harnessStartMs, () => request).catch((error: unknown) => {
      throw this.#explain(action, error);
    });
  }

  #explain(action: string, error: unknown): Error {
    if (!(error instanceof acp.RequestError)) {
      return this.#socket.cause ?? new Error(`The harness did not ${action}. ${messageOf(error)}.`);
    }
    const cause = excerpt(`${error.message} ${JSON.stringify(error.data) ?? ""}`, ERROR_CHARS);
    const advice = error.code === AUTH_REQUIRED ? "\nSign in to the harness on the machine where it runs." : "";
    return new Error(`The harness could not ${action}: ${cause}${advice}`);
  }
}
