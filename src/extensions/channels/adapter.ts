import type { Adapter, Outgoing, Place } from "../../api/adapter.ts";

export interface FileLink {
  name: string;
  mimeType: string;
  size: number;
  url: string;
}

/** An adapter with what only some built-in channels need. */
export interface ChatAdapter extends Adapter {
  /** In place of `sendFile`, for a chat that fetches the files itself. The text may be empty. */
  sendWithLinks?(place: Place, message: Outgoing, files: FileLink[]): Promise<void>;
}
