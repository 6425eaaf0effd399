import { ChatFailure } from "../service.ts";

/** Meta's code for a message that comes more than 24 hours after the person's last. */
export const OUTSIDE_WINDOW = 131047;

export class WindowClosed extends ChatFailure {
  constructor(message: string) {
    super(message, { permanent: false, retryAfterMs: 1000 });
  }
}

/** What an event says beside its messages. */
export interface News {
  /** The chats in which someone wrote, and when. */
  written: { to: string; atMs: number }[];
  /** Messages that WhatsApp took, and then could not deliver. */
  failures: { id: string; to: string; atMs: number; code: number; reason: string; mark?: string }[];
}
