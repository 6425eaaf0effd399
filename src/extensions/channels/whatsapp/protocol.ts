import { defineCall, defineMessage } from "../../../actor/handlers.ts";
import type { Route } from "../../../api/route.ts";
import type { News } from "./news.ts";

export interface Waiting {
  route: Route;
  /** Without it, the message will not wait. */
  waiter?: { address: string; queue: string; sessionKey: string; user?: string };
  /** WhatsApp has refused a message, though the person wrote at this time. */
  refusedAfterMs?: number;
}

export const reportNews = defineCall<News & { accountId: string }, void>("whatsapp.news");
/** When the person last wrote, if the window is open. If not, the waiter is told once it opens. */
export const checkWindow = defineCall<Waiting, number | undefined>("whatsapp.window");
export const windowOpened = defineMessage<{ queue: string }>("whatsapp.opened");
/** WhatsApp took a message of this post, and then refused it for its window. */
export const postRefused = defineMessage<{ id: string }>("whatsapp.refused");
