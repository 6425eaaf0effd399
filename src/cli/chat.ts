import { once } from "node:events";
import { clearLine, createInterface, cursorTo, type Interface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Approval } from "../api/approvals.ts";
import { messageOf } from "../refusal.ts";
import { requestText } from "./approvals.ts";
import { ServiceError } from "./client.ts";
import type { Conversation } from "./conversation.ts";
import { printable } from "./format.ts";

const POLL_MS = 1000;

/** A conversation on standard input and output. */
export class Chat {
  readonly #conversation: Conversation;
  readonly #findApprovals: () => Promise<Approval[]>;
  /** The answers and the looks for late replies, which take turns. */
  #queue: Promise<void> = Promise.resolve();
  #unanswered = 0;
  /** The model answers some commands, such as `/skill`. That has been shown, and must not come again as a late reply. */
  #commandAnswer = "";
  #lastSeq: number | undefined;

  constructor(conversation: Conversation, findApprovals: () => Promise<Approval[]>) {
    this.#findApprovals = findApprovals;
    this.#conversation = conversation;
  }

  /** Each line waits for the answer to the one before. The first failure ends it. */
  async withPipe(): Promise<void> {
    const left = new AbortController();
    void this.#showApprovals(left.signal);
    try {
      for await (const line of createInterface({ input: process.stdin })) if (line.trim()) await this.#answer(line);
    } finally {
      left.abort();
    }
  }

  async withPerson(): Promise<void> {
    await this.#unseenReplies();
    console.log(
      `Session: ${this.#conversation.sessionKey}. /help lists the commands, Ctrl-C stops work, Ctrl-D leaves.`,
    );
    const terminal = createInterface({ input: process.stdin, output: process.stdout, prompt: "> " });
    const left = new AbortController();
    terminal.on("line", (line) => this.#take(line.trim(), terminal, left.signal));
    terminal.on("SIGINT", () => (this.#unanswered > 0 ? this.#take("/stop", terminal, left.signal) : terminal.close()));
    const poll = (): void => {
      if (left.signal.aborted) return;
      this.#queue = this.#queue.then(() => this.#showLateReplies(terminal, left.signal));
      void this.#queue.then(() => setTimeout(poll, POLL_MS).unref());
    };
    poll();
    void this.#showApprovals(left.signal);
    terminal.prompt();
    await once(terminal, "close");
    left.abort();
    console.log();
  }

  /** A command does not wait in the queue, so `/stop` and `/subagents` work in the middle of an answer. */
  #take(line: string, terminal: Interface, left: AbortSignal): void {
    const respond = async (): Promise<void> => {
      try {
        const answer = line && (await this.#answer(line, left));
        if (line.startsWith("/")) this.#commandAnswer += answer;
        else await this.#unseenReplies();
      } catch (error) {
        if (!left.aborted) console.error(printable(messageOf(error)));
      }
      if (--this.#unanswered === 0 && !left.aborted) terminal.prompt();
    };
    this.#unanswered++;
    if (line.startsWith("/")) void respond();
    else this.#queue = this.#queue.then(respond);
  }

  async #answer(line: string, signal?: AbortSignal): Promise<string> {
    let answer = "";
    for await (const piece of this.#conversation.ask(line, signal)) {
      process.stdout.write(printable(piece));
      answer += piece;
    }
    process.stdout.write("\n");
    return answer;
  }

  /** Outside the queue, since the answer at its head is what waits for them. */
  async #showApprovals(left: AbortSignal): Promise<void> {
    while (await sleep(POLL_MS, true, { signal: left }).catch(() => false)) {
      for (const approval of await this.#findApprovals())
        console.error(`${requestText(approval)}\nAnswer /approve ${approval.id} or /deny ${approval.id}.`);
    }
  }

  /** Replies that no open request waits for, such as the result of `/subagents spawn`. */
  async #showLateReplies(terminal: Interface, left: AbortSignal): Promise<void> {
    if (this.#unanswered > 0) return;
    // While the service is away there is nothing to show; the next message reports it.
    const unseen = await this.#unseenReplies().catch(() => []);
    const replies = unseen.filter((text) => !this.#commandAnswer.includes(text));
    this.#commandAnswer = "";
    if (replies.length === 0 || left.aborted) return;
    clearLine(process.stdout, 0);
    cursorTo(process.stdout, 0);
    console.log(printable(replies.join("\n")));
    terminal.prompt(true);
  }

  async #unseenReplies(): Promise<string[]> {
    const messages = await this.#conversation.messagesAfter(this.#lastSeq).catch((error) => {
      if (error instanceof ServiceError && error.status === 404) return [];
      throw error;
    });
    this.#lastSeq = messages.at(-1)?.seq ?? this.#lastSeq;
    return messages.filter(({ role }) => role === "assistant").map(({ text }) => text);
  }
}
