import type { Handlers } from "../../../actor/handlers.ts";
import { backoffMs } from "../../../actor/time.ts";
import type { Route } from "../../../api/route.ts";
import type { Config } from "../../../config/schema.ts";
import type { ThreadRequest } from "../../../objects/session/chat.ts";
import { promptReminder } from "../../../objects/session/hooks.ts";
import { pauseRun } from "../../../objects/session/lifecycle.ts";
import type { Session, Turn } from "../../../objects/session/session.ts";
import { childrenIn, findAnnounce } from "../../../objects/session/subagents/parent/records.ts";
import { commit, isCurrent } from "../../../objects/session/turn/guard.ts";
import { messageOf } from "../../../refusal.ts";
import { findAccount, threadHint } from "../accounts.ts";
import { openChannel } from "../open.ts";
import { postToChat } from "../post.ts";
import { ChatFailure } from "../service.ts";
import { reviewTyping } from "../typing.ts";
import { nameOfBound, takeThread } from "./bound.ts";
import { threadSettings, whyNoBinding } from "./settings.ts";

const ATTEMPTS = 6;

export function whyNoSpawn(config: Config, chat: Route | undefined): string | undefined {
  const isOff = chat && !threadSettings(config, chat).spawnSessions;
  return whyNoBinding(config, chat) ?? (isOff ? "threadBindings.spawnSessions is false" : undefined);
}

export function forksByDefault(config: Config, chat: Route): boolean {
  return threadSettings(config, chat).defaultSpawnContext === "fork";
}

export function boundNotice(config: Config, route: Route, name: string): string {
  const account = findAccount(config, route);
  const hint = account && threadHint(account);
  const notice = `This thread is bound to ${JSON.stringify(name)}: what you write here goes to it. \`/unfocus\` ends that.`;
  return hint ? `${notice} ${hint}` : notice;
}

function want(session: Session, thread: ThreadRequest | undefined): void {
  session.updateRun({ extras: { ...session.run?.extras, thread } });
}

export async function openThread(session: Session, turn: Turn, wanted: ThreadRequest): Promise<void> {
  if (!isCurrent(session, turn)) return;
  const { chat, forOneRun } = wanted;
  const name = nameOfBound(session);
  try {
    const adapter = await openChannel(session.host, session.tenant, chat);
    const route = { ...chat, threadId: await adapter.createThread(chat, { name, key: turn.runId }) };
    commit(session, turn, () => {
      want(session, undefined);
      takeThread(session, route, forOneRun);
      postToChat(session, route, { text: boundNotice(session.config, route, name) });
      reviewTyping(session);
    });
  } catch (error) {
    const failures = wanted.failures + 1;
    if (!(error instanceof ChatFailure) || error.permanent || failures >= ATTEMPTS) {
      throw new Error(`Its thread could not be made. ${messageOf(error)}`);
    }
    commit(session, turn, () => {
      want(session, { ...wanted, failures });
      pauseRun(session, "retry", session.host.now() + (error.retryAfterMs ?? backoffMs(session.host, failures, 1000)));
    });
  }
}

export const threadSpawning: Handlers<Session> = [
  promptReminder.handle((session: Session) => {
    if (!session.run?.route?.threadId) return undefined;
    const read = childrenIn(session, "consumed").map(({ spawn }) => findAnnounce(session, spawn.runId));
    return read.some((announce) => announce?.extras.postedInThread)
      ? "[Runtime] The sub-agent has posted its result in this thread itself. With nothing to add, say exactly NO_REPLY."
      : undefined;
  }),
];
