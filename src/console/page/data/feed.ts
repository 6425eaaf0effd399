import type { Entry } from "../../../api/entries.ts";
import type { SessionEvent } from "../../../api/events.ts";
import type { Page } from "../../../api/pages.ts";
import type { Accepted, CommandReply, Conversation, QueuedMessage, SessionDetail } from "../../../api/sessions.ts";
import { get, isFinal, list, messageOf, post, sessionPath } from "./api.ts";
import { POLL_MS } from "./reads.ts";
import { keepSent, sentFrom, settleSent } from "./sent.ts";
import { coalesced, Store } from "./store.ts";
import { follow } from "./streams.ts";

const WINDOW_ENTRIES = 200;
const OUTLINE_ENTRIES = 1000;

/** The end of one session's transcript and what it is doing now, kept current by its stream. */
export class Feed extends Store {
  readonly path: string;
  /** The name of the draft that is typed for it. */
  readonly box: string;
  session: SessionDetail | undefined;
  /** Those after `#after`. A reset leaves them in place. */
  entries: Entry[] = [];
  queue: QueuedMessage[] = [];
  /** What the model has said of the reply that it is writing. */
  draft = "";
  /** Why the last reading failed. What was read before stays. */
  failure = "";
  isRefused = false;
  /** Whether something that this tab sent has gone back to its box. */
  hasReturned = false;
  #after = 0;
  /** The entries after `#outlineAfter`, without their text. They reach further back than the others. */
  #outline: Entry[] = [];
  #outlineAfter = Infinity;
  #wantedAfter = Infinity;
  #wantedRuns: string[] = [];
  #isFollowing = false;
  #streamFailure = "";
  #retry: number | undefined;
  readonly #signal: AbortSignal;
  readonly #earlier: Conversation | undefined;

  /** With `earlier`, it holds that conversation, which no longer changes. */
  constructor(key: string, box: string, signal: AbortSignal, earlier?: Conversation) {
    super();
    this.path = sessionPath(key);
    this.box = box;
    this.#signal = signal;
    this.#earlier = earlier;
  }

  get trouble(): string {
    return this.failure || this.#streamFailure;
  }

  get lastSeq(): number {
    return this.entries.at(-1)?.seq ?? this.#after;
  }

  /** The loaded entries of the conversation. */
  get shown(): Entry[] {
    return this.entries.filter(({ seq }) => seq >= (this.session?.firstSeq ?? 0));
  }

  /** All that is loaded, of any conversation, with or without its text. */
  get history(): Entry[] {
    return [...this.#outline.filter(({ seq }) => seq <= this.#after), ...this.entries];
  }

  get hasEarlier(): boolean {
    return this.#after >= (this.session?.firstSeq ?? 1);
  }

  showEarlier(): Promise<void> {
    this.#wantedAfter = Math.max((this.session?.firstSeq ?? 1) - 1, this.#after - WINDOW_ENTRIES);
    return this.sync();
  }

  /** Has `history` reach back to the start of each of these runs. */
  reachBackTo(runIds: string[]): void {
    if (runIds.join() === this.#wantedRuns.join()) return;
    this.#wantedRuns = runIds;
    if (!this.isHistoryWhole) void this.sync();
  }

  get isHistoryWhole(): boolean {
    if (this.session && Math.min(this.#after, this.#outlineAfter) === 0) return true;
    const { history } = this;
    const known = new Set(history.map(({ runId }) => runId));
    known.delete(history[0]?.runId);
    return this.#wantedRuns.every((runId) => known.has(runId));
  }

  /** Gives a command's reply. */
  async send(text: string, idempotencyKey: string, typed = text): Promise<string | undefined> {
    const afterSeq = this.lastSeq;
    const answer = await post<Partial<Accepted & CommandReply>>(`${this.path}/messages`, { text }, idempotencyKey);
    const steer = /^\s*\/steer\s+(\S.*)$/is.exec(text)?.[1]?.trim();
    const { runId, reply } = answer;
    if (runId || steer)
      keepSent(this.box, [...sentFrom(this.box), { id: idempotencyKey, typed, runId, steer, afterSeq }]);
    this.hasReturned = false;
    // The box is emptied first, since this may fill it again.
    setTimeout(this.sync);
    return reply;
  }

  /** Reads all that the stream does not carry, or that it may have missed. */
  readonly sync = coalesced(async () => {
    if (this.#signal.aborted) return;
    clearTimeout(this.#retry);
    try {
      await this.#read();
      Object.assign(this, { failure: "", isRefused: false });
      if (!this.#earlier) void this.#follow();
    } catch (error) {
      Object.assign(this, { failure: messageOf(error), isRefused: isFinal(error) });
      if (!this.isRefused) this.#retry = setTimeout(this.sync, POLL_MS);
    }
    this.changed();
  });

  async #read(): Promise<void> {
    const sent = sentFrom(this.box);
    // In this order, whatever has left the queue by being read is among the entries.
    const queue = this.#earlier ? [] : (await get<Page<QueuedMessage>>(`${this.path}/queue`)).data;
    const session = await get<SessionDetail>(this.path);
    if (this.#earlier) Object.assign(session, this.#earlier, { state: "idle", busy: false, runId: undefined });
    const { firstSeq, lastSeq } = session;
    if (!this.session) {
      const starts = [Math.max(firstSeq - 1, lastSeq - WINDOW_ENTRIES), ...sent.map(({ afterSeq }) => afterSeq)];
      this.#after = Math.min(...starts);
    }
    const newer = await this.#range(this.lastSeq, lastSeq);
    this.entries = [...this.entries, ...newer.filter(({ seq }) => seq > this.lastSeq)];
    Object.assign(this, { session, queue });
    if (settleSent(this.box, sent, queue, this.entries)) this.hasReturned = true;
    await this.#readBack();
  }

  async #readBack(): Promise<void> {
    const wanted = this.#wantedAfter;
    if (wanted < this.#after) {
      const older = await this.#range(wanted, this.#after);
      this.entries = [...older, ...this.entries];
      this.#after = wanted;
    }
    while (!this.isHistoryWhole && !this.#signal.aborted) {
      this.changed();
      const to = Math.min(this.#after, this.#outlineAfter);
      const after = Math.max(0, to - OUTLINE_ENTRIES);
      this.#outline = [...(await this.#range(after, to, true)), ...this.#outline];
      this.#outlineAfter = after;
    }
  }

  async #range(after: number, to: number, brief?: true): Promise<Entry[]> {
    return to > after ? (await list<Entry>(`${this.path}/entries`, { after, to, brief })).data : [];
  }

  async #follow(): Promise<void> {
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    const onBreak = (error: unknown) => {
      this.#streamFailure = messageOf(error);
      this.changed();
    };
    await follow<SessionEvent>(`${this.path}/events`, this.#signal, {
      onEvent: (event) => this.#take(event),
      onOpen: () => {
        this.draft = "";
        this.#streamFailure = "";
        void this.sync();
      },
      onBreak,
    }).catch(onBreak);
    this.#isFollowing = false;
  }

  #take(event: SessionEvent): void {
    if (event.type === "notice") return;
    if (event.type === "delta") this.draft += event.text;
    else if (event.type !== "queued") this.draft = "";
    const isNext = event.type === "message" && event.seq === this.lastSeq + 1;
    if (isNext) this.entries = [...this.entries, event.entry];
    const isTold = event.type === "delta" || event.type === "step" || (isNext && event.entry.role !== "user");
    if (!isTold) void this.sync();
    this.changed();
  }
}
