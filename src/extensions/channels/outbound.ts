import { sessionAddress } from "../../actor/address.ts";
import type { Handlers } from "../../actor/handlers.ts";
import type { Route } from "../../api/route.ts";
import { sameRoute } from "../../api/route.ts";
import type { ChatPost, FileRights } from "../../objects/session/chat.ts";
import { promptSection } from "../../objects/session/hooks.ts";
import type { Session } from "../../objects/session/session.ts";
import type { Run } from "../../objects/session/state.ts";
import { settle } from "../../objects/session/subagents/parent/handover.ts";
import { childrenIn } from "../../objects/session/subagents/parent/records.ts";
import { splitMedia } from "./media/lines.ts";
import { notSent, whyNoFiles } from "./media/outgoing.ts";
import { promiseFiles } from "./media/promised.ts";
import { type Post, postFailed, postToChat } from "./post.ts";
import { roomPrompts } from "./rooms.ts";
import { threadOf } from "./threads/bound.ts";
import { spoke } from "./threads/protocol.ts";

export function fileRights(session: Session, answer: string, from?: Route): FileRights | undefined {
  return splitMedia(answer).paths.length > 0 ? { forbidden: whyNoFiles(session, from) } : undefined;
}

/** Turns an answer's `MEDIA:` lines into files. With `sessionKey` they are that child's. */
function withMedia(
  session: Session,
  route: Route,
  answer: ChatPost,
  { forbidden, sessionKey }: Partial<ChatPost["filesOf"]> = {},
): Post {
  const { text, paths } = splitMedia(answer.text);
  if (forbidden) return { ...answer, text: [text, ...paths.map((it) => notSent(it, forbidden))].join("\n\n").trim() };
  return { ...answer, text, promised: paths.length > 0 ? promiseFiles(session, route, paths, sessionKey) : undefined };
}

export function post(session: Session, route: Route, { filesOf, ...given }: ChatPost): void {
  postToChat(session, route, filesOf ? withMedia(session, route, given, filesOf) : given);
}

export function reply(session: Session, text: string, route?: Route, run?: Run): void {
  const thread = threadOf(session);
  const to = route ?? thread?.route;
  if (!to || to.private) return;
  const answered = run ? childrenIn(session, "consumed").filter((child) => sameRoute(child.route, run.route)) : [];
  const answer = { text, runIds: answered.map((child) => child.spawn.runId) };
  // The runtime's own notices come with no run. They may repeat anyone's text, so they send no files.
  postToChat(session, to, run ? withMedia(session, to, answer, fileRights(session, text, run.route ?? to)) : answer);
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
    const files = whyNoFiles(session) ? [] : ["To send a file, write MEDIA:<path> on a line of its own."];
    return [where, ...files, ...roomPrompts(session.config, route)].join("\n");
  }),
];
