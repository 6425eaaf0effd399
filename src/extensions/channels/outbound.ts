import { sessionAddress } from "../../actor/address.ts";
import type { Handlers } from "../../actor/handlers.ts";
import type { Route } from "../../api/route.ts";
import { sameRoute } from "../../api/route.ts";
import { promptSection } from "../../objects/session/hooks.ts";
import type { Session } from "../../objects/session/session.ts";
import type { Run } from "../../objects/session/state.ts";
import { settle } from "../../objects/session/subagents/parent/handover.ts";
import { childrenIn } from "../../objects/session/subagents/parent/records.ts";
import { postFailed, postToChat } from "./post.ts";
import { roomPrompts } from "./rooms.ts";
import { threadOf } from "./threads/bound.ts";
import { spoke } from "./threads/protocol.ts";

export function reply(session: Session, text: string, route?: Route, run?: Run): void {
  const thread = threadOf(session);
  const to = route ?? thread?.route;
  if (!to) return;
  const answered = run ? childrenIn(session, "consumed").filter((child) => sameRoute(child.route, run.route)) : [];
  postToChat(session, to, { text, runIds: answered.map((child) => child.spawn.runId) });
  if (thread) session.send(sessionAddress(thread.key), spoke, undefined);
}

export const outbound: Handlers<Session> = [
  postFailed.handle((session: Session, { post, error }) => {
    if (post.aside) return;
    for (const runId of post.runIds ?? []) settle(session, runId, "undelivered", error);
    session.broadcast({ type: "notice", text: `A message did not reach the chat. ${error}` });
  }),

  promptSection.handle((session: Session) => {
    const route = session.run?.route;
    if (!route) return undefined;
    const where =
      route.context?.kind === "direct" || !route.context
        ? `Your replies go to a chat on ${route.channel}.`
        : `You are in a group on ${route.channel}. If a message needs no answer from you, say exactly NO_REPLY.`;
    return [where, ...roomPrompts(session.config, route)].join("\n");
  }),
];
