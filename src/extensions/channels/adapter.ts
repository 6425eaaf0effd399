import type { Adapter, EventRequest, Incoming, Outgoing, Place, Received } from "../../api/adapter.ts";
import type { News } from "./whatsapp/news.ts";

export interface FileLink {
  name: string;
  mimeType: string;
  size: number;
  url: string;
}

export interface ChatEvent extends Received {
  /** The messages after the first, where a service delivers several at once. */
  further?: Incoming[];
  news?: News;
  /** Why a message in it was left out, for the log. */
  dropped?: string;
}

/** An adapter with what only some built-in channels need. */
export interface ChatAdapter extends Adapter {
  receive(request: EventRequest): Promise<ChatEvent>;
  /** Tells a person that a message waits for them, where the service takes no other until they write. */
  sendTemplate?(place: Place): Promise<void>;
  /** In place of `sendFile`, for a chat that fetches the files itself. The text may be empty. */
  sendWithLinks?(place: Place, message: Outgoing, files: FileLink[]): Promise<void>;
}
