import { keyOf } from "../../actor/address.ts";
import { ConfiguredActor } from "../../actor/configured-actor.ts";
import { defineCell } from "../../actor/db.ts";
import type { HandlerTable } from "../../actor/handlers.ts";
import type { Host } from "../../actor/host.ts";
import { registerWithTenant } from "../../actor/maintenance.ts";
import { hasExpired, isRevoked, type Watcher } from "../../actor/watcher.ts";
import { NO_USAGE } from "../../api/entries.ts";
import type { SessionEvent } from "../../api/events.ts";
import { defaultAgentId } from "../../config/agents.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import { limits } from "../../limits/index.ts";
import type { LogFields, LogLevel } from "../../log.ts";
import { loadPriceList } from "../../models/price-list.ts";
import type { ModelReply, ModelRequest } from "../../models/types.ts";
import type { Chat } from "./chat.ts";
import type { Command } from "./commands/command.ts";
import type { Files } from "./files.ts";
import { agentIdIn, isSandboxed } from "./keys.ts";
import type { DialProgram } from "./programs.ts";
import { publishSoon } from "./publish.ts";
import type { Runtime } from "./runtime.ts";
import type { EndedRun, Run, SessionState, StoredSession } from "./state.ts";
import type { Tool, ToolSource } from "./tools/tool.ts";

export type CallModel = (request: ModelRequest, context: { tenant: TenantSnapshot; ai?: Ai }) => Promise<ModelReply>;

/** The promise that works on a run. It is in memory, so a restart loses it. */
export interface Turn {
  runId: string;
  attempt: number;
  signal: AbortSignal;
  abort(): void;
}

const stateCell = defineCell<StoredSession>("session");
export const runCell = defineCell<Run>("run");
export const lastRunCell = defineCell<EndedRun>("run.last");
/**
 * Set once the session has been erased. Its epoch goes on from there, so a late answer to the old one wakes nothing.
 * `sealedAtMs` is there for as long as some of its old tree may still be at work.
 * `wasBelow` says that it went with another session.
 */
export const erasedCell = defineCell<{ epoch: number; sealedAtMs?: number; wasBelow?: boolean }>("erased");

/** What the core and the extensions together give every session. */
export interface SessionParts {
  tools: readonly Tool[];
  toolSources: readonly ToolSource[];
  commands: readonly Command[];
  runtimes: readonly Runtime[];
  chat?: Chat;
  files?: Files;
  dialProgram?: DialProgram;
  callModel: CallModel;
}

/** A session's state. Its behaviour is in the functions of this folder. */
export class Session extends ConfiguredActor {
  readonly parts: SessionParts;
  readonly listeners = new Set<(event: SessionEvent) => void>();
  turn: Turn | undefined;
  /** `state` is read hundreds of times in a step, so it is kept with what it was made from. */
  #derived: { stored: StoredSession; config: unknown; state: SessionState } | undefined;
  #blank: StoredSession | undefined;

  constructor(host: Host, handlers: HandlerTable, parts: SessionParts) {
    super(host, handlers);
    this.parts = parts;
  }

  get key(): string {
    return keyOf(this.self.address);
  }

  /** False until the first `update`. Until then `state` is that of a new top-level session. */
  get exists(): boolean {
    return this.db.get(stateCell) !== undefined;
  }

  get state(): SessionState {
    const stored = this.#stored();
    const { config } = this;
    if (this.#derived?.stored !== stored || this.#derived.config !== config) {
      const sandboxed = isSandboxed(config, stored.agentId, stored.actsFor ?? stored.key);
      this.#derived = { stored, config, state: { ...stored, sandboxed, user: this.user?.id } };
    }
    return this.#derived.state;
  }

  get run(): Run | undefined {
    return this.db.get(runCell);
  }

  get lastRun(): EndedRun | undefined {
    return this.db.get(lastRunCell);
  }

  get chat(): Chat | undefined {
    return this.parts.chat;
  }

  /** What runs its turns, unless the model loop does. */
  get runtime(): Runtime | undefined {
    return this.parts.runtimes.find((runtime) => runtime.owns(this));
  }

  /** Handlers look up prices inside transactions, where they cannot wait for the list. */
  override async prepare(revision: number): Promise<void> {
    await super.prepare(revision);
    await loadPriceList(this.tenant);
  }

  /** A session that has stored something but is in no directory must still be erased with its tenant. */
  override ensureRegistered(): void {
    if (!this.exists) registerWithTenant(this);
  }

  update(patch: Partial<StoredSession>): void {
    this.db.transact(() => {
      this.db.set(stateCell, { ...this.#stored(), updatedAtMs: this.host.now(), ...patch });
      publishSoon(this);
    });
  }

  /** Changes the current run, but not its phase: see `lifecycle.ts` for that. */
  updateRun(patch: Partial<Run>): Run {
    const run = this.run;
    if (!run) throw new Error("The session has no run");
    const next = { ...run, ...patch, revision: run.revision + 1 };
    this.db.transact(() => {
      this.db.set(runCell, next);
      publishSoon(this);
    });
    return next;
  }

  /** Tells those who watch the session, once the open transaction has committed. */
  broadcast(event: SessionEvent): void {
    this.db.afterCommit(() => {
      for (const listener of this.listeners) listener(event);
      for (const socket of this.host.sockets()) {
        if (socket.readyState !== WebSocket.OPEN) continue;
        // The runtime does not tell how much a client has read, so all that it was sent may be its backlog.
        const { sent = 0, ...watcher }: Watcher & { sent?: number } = socket.deserializeAttachment();
        const text = JSON.stringify(event);
        socket.serializeAttachment({ ...watcher, sent: sent + text.length });
        if (isRevoked(watcher, this.tenant)) socket.close(1008, "The key has been revoked");
        else if (hasExpired(watcher, this.host.now())) socket.close(1008, "The token has expired");
        else if (sent > limits.streamBacklogBytes) socket.close(1013, "Resume from the last seq");
        else socket.send(text);
      }
    });
  }

  override log(level: LogLevel, event: string, fields: LogFields = {}): void {
    super.log(level, event, { object: undefined, sessionKey: this.key, runId: this.run?.id, ...fields });
  }

  #stored(): StoredSession {
    return this.db.get(stateCell) ?? this.#newState();
  }

  #newState(): StoredSession {
    const nowMs = this.host.now();
    this.#blank = {
      key: this.key,
      sessionId: this.#blank?.sessionId ?? this.host.uuid(),
      agentId: agentIdIn(this.key) ?? defaultAgentId(this.config),
      role: "main",
      ancestors: [],
      epoch: this.db.get(erasedCell)?.epoch ?? 0,
      usage: NO_USAGE,
      contextTokens: 0,
      firstSeq: 1,
      lastSeq: 0,
      abortedLastRun: false,
      createdAtMs: nowMs,
      updatedAtMs: nowMs,
    };
    return this.#blank;
  }
}
