import { z } from "zod";
import { sessionAddress, TENANT } from "../../../actor/address.ts";
import type { Route } from "../../../api/route.ts";
import { isSpawnKey, resolveKey } from "../../../objects/session/keys.ts";
import type { Session } from "../../../objects/session/session.ts";
import { listedChildren } from "../../../objects/session/subagents/parent/records.ts";
import { matchTarget } from "../../../objects/session/subagents/parent/targets.ts";
import { findSessionKey, listSessions } from "../../../objects/tenant/protocol.ts";
import { Refusal } from "../../../refusal.ts";
import { openChannel } from "../open.ts";
import { postToChat } from "../post.ts";
import { ChatFailure } from "../service.ts";
import { focusOn, readBindable, readChildren } from "./protocol.ts";
import { whyNoBinding } from "./settings.ts";
import { boundNotice } from "./spawning.ts";

/** The most sessions with the same label that are asked whether they belong to this chat. */
const NAMESAKES = 20;

/** The directory only suggests: each session says itself whether it may be bound. */
async function keysFor(session: Session, typed: string): Promise<string[]> {
  if (isSpawnKey(typed)) return [resolveKey(session.config, typed)];
  if (z.uuid().safeParse(typed).success)
    return [(await session.ask(TENANT, findSessionKey, { sessionId: typed })) ?? []].flat();
  return (await session.ask(TENANT, listSessions, { label: typed, limit: NAMESAKES })).data.map(({ key }) => key);
}

async function findTarget(session: Session, route: Route, typed: string): Promise<{ key: string; name: string }> {
  const conversation = sessionAddress(route.context?.conversationKey ?? session.key);
  const children = listedChildren(session);
  const own = matchTarget(children.length ? children : await session.ask(conversation, readChildren, undefined), typed);
  const keys = "error" in own ? await keysFor(session, typed) : [own.spawn.sessionKey];
  const asked = keys.map(async (key) => {
    const name = await session.ask(sessionAddress(key), readBindable, { route, sessionKey: session.key });
    return name === undefined ? [] : [{ key, name }];
  });
  const [target, ...others] = (await Promise.all(asked)).flat();
  if (target && others.length === 0) return target;
  const unknown = (message: string) => new Refusal(404, "unknown_target", message);
  if (!target) throw unknown("error" in own ? own.error : "That sub-agent has been archived, or has not started yet.");
  const choices = [target, ...others].map(({ key }) => `\`${key}\``).join(", ");
  throw unknown(`Several sub-agents have that label. Use a key: ${choices}.`);
}

/** Binds the thread that the command was typed in, or else a new one. */
export async function focus(session: Session, here: Route | undefined, typed: string): Promise<string> {
  const reason = whyNoBinding(session.config, here);
  if (reason || !here) return `No thread can be bound, because ${reason}.`;
  if (!typed) return "Usage: /focus <label|session key|session id>";
  const { key, name } = await findTarget(session, here, typed);
  if (here.threadId) {
    await session.ask(sessionAddress(key), focusOn, { route: here });
    return boundNotice(session.config, here, name);
  }
  try {
    const adapter = await openChannel(session.host, session.tenant, here);
    const route = { ...here, threadId: await adapter.createThread(here, { name, key: session.host.uuid() }) };
    await session.ask(sessionAddress(key), focusOn, { route });
    postToChat(session, route, { text: boundNotice(session.config, route, name) });
    return `${JSON.stringify(name)} has a new thread.`;
  } catch (error) {
    if (error instanceof ChatFailure) return `The thread could not be made. ${error.message}`;
    throw error;
  }
}
