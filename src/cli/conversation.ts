import type { CommandReply, SpokenMessage } from "../api/sessions.ts";
import { type Client, eventsOf, jsonBody } from "./client.ts";

export const AGENT_OPTION = { type: "string", description: "The agent to talk to (default: the config's)" } as const;

const KEY_HEADER = "x-openclaw-session-key";

interface Chunk {
  choices?: { delta?: { content?: string | null } }[];
  error?: { message: string };
}

/** One session, as a person talks to it. */
export class Conversation {
  readonly #client: Client;
  /** As it was given, and in full once the service has taken a message. */
  sessionKey: string;

  /** The service takes a key that names no agent to be the default agent's. */
  constructor(client: Client, session: string, agent: string | undefined) {
    this.#client = client;
    this.sessionKey = agent && !session.startsWith("agent:") ? `agent:${agent}:${session}` : session;
  }

  /** The answer, piece by piece. It ends when the session and all that it delegated are done. */
  async *ask(content: string, signal?: AbortSignal): AsyncGenerator<string> {
    const request = { model: "covey", stream: true, messages: [{ role: "user", content }] };
    const init = { method: "POST", signal, ...jsonBody(request, { [KEY_HEADER]: this.sessionKey }) };
    const response = await this.#client.fetch("/v1/chat/completions", init);
    this.sessionKey = decodeURI(response.headers.get(KEY_HEADER) ?? encodeURI(this.sessionKey));
    for await (const { data } of eventsOf(response)) {
      if (data === "[DONE]") return;
      const { choices, error }: Chunk = JSON.parse(data);
      if (error) throw new Error(error.message);
      const piece = choices?.[0]?.delta?.content;
      if (piece) yield piece;
    }
    throw new Error(`The connection ended before the answer did. The work goes on in ${this.sessionKey}.`);
  }

  /** Runs a chat command such as `/stop`, at once, and gives its reply. */
  async command(text: string): Promise<string | undefined> {
    return (await this.#client.post<Partial<CommandReply>>(this.#messagesPath, { text })).reply;
  }

  messagesAfter(seq: number | undefined): Promise<SpokenMessage[]> {
    return this.#client.list(this.#messagesPath, { after: seq?.toString() });
  }

  get #messagesPath(): string {
    return `/v1/sessions/${encodeURIComponent(this.sessionKey)}/messages`;
  }
}
