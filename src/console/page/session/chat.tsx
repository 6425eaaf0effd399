import { useState } from "preact/hooks";
import type { Page } from "../../../api/pages.ts";
import type { Conversation, SessionDetail } from "../../../api/sessions.ts";
import { may } from "../data/account.ts";
import { download, list, randomName, sessionPath } from "../data/api.ts";
import { Feed } from "../data/feed.ts";
import { useLoad } from "../data/reads.ts";
import { useOwnStore } from "../data/store.ts";
import type { Tree } from "../data/tree.ts";
import { ofUser } from "../data/users.ts";
import { Composer } from "../ui/composer.tsx";
import { counted, timeOfDay } from "../ui/format.ts";
import { IconButton } from "../ui/icons.tsx";
import { Prose } from "../ui/prose.tsx";
import { statusOf } from "../ui/status.tsx";
import { Button, Empty, EndScroller, Outcome, type Parent, Trouble, useAction } from "../ui/widgets.tsx";
import { type Aside, ChatLog, Said } from "./chat-log.tsx";

const MOST_CONVERSATIONS = 500;

interface Props extends Parent {
  feed: Feed;
  tree: Tree;
}

function doingOf({ state, waitingOn }: SessionDetail, tree: Tree): string {
  if (state === "running") return "Thinking";
  if (state !== "idle" && waitingOn !== "children") return statusOf({ state, waitingOn }).text;
  const active = [...tree.tasks.values()].filter((task) => task.state !== "ended").length;
  return active > 0 ? `Waiting for ${counted(active, "sub-agent")}` : "Working";
}

function CurrentChat({ feed, tree, children }: Props) {
  const { session, draft, queue } = feed;
  const [commands, setCommands] = useState<Aside[]>([]);
  const stopping = useAction();

  async function send(text: string, key: string): Promise<void> {
    const reply = await feed.send(text, key);
    const scroller = document.querySelector(".chat > .scroller");
    scroller?.scrollTo(0, scroller.scrollHeight);
    if (reply === undefined) return;
    // A command may have ended the turn or the conversation, and is shown after that.
    setTimeout(async () => {
      await feed.sync();
      const isReset = feed.session?.sessionId !== session?.sessionId;
      const afterSeq = isReset ? (feed.session?.firstSeq ?? 1) - 1 : feed.lastSeq;
      const node = (
        <>
          <Said text={text} />
          <Prose text={reply} />
        </>
      );
      setCommands((before) => [...before, { key, afterSeq, node }]);
    });
  }

  const isEmpty = session && feed.shown.length === 0 && commands.length === 0;
  return (
    <>
      <EndScroller label="Messages">
        {isEmpty && (
          <Empty icon="send" title="No messages yet">
            {may("write") && "Write one below, or /help for the commands."}
          </Empty>
        )}
        <ChatLog feed={feed} tree={tree} commands={commands} />
        <Prose text={draft} />
        {session?.busy && !draft && <p class="note doing">{doingOf(session, tree)}</p>}
        {queue.map(({ kind, runId, text }, at) => (
          <Said key={runId ?? at} text={text} remark={kind === "steer" ? "Queued steer" : "Queued"} />
        ))}
        <Outcome of={stopping} />
      </EndScroller>
      {children}
      {may("write") && (
        <Composer label="Message" box={feed.box} send={send} hasReturned={feed.hasReturned} takesFocus>
          {session?.busy && (
            <IconButton
              name="stop"
              label="Stop this turn and every sub-agent"
              onClick={() => stopping.run(() => send("/stop", randomName()))}
            />
          )}
        </Composer>
      )}
    </>
  );
}

function EarlierChat({
  sessionKey,
  conversation,
  tree,
}: {
  sessionKey: string;
  conversation: Conversation;
  tree: Tree;
}) {
  const { sessionId } = conversation;
  const saving = useAction();
  const feed = useOwnStore((signal) => {
    const earlier = new Feed(sessionKey, sessionId, signal, conversation);
    void earlier.sync();
    return earlier;
  });
  return (
    <>
      <Trouble failure={feed.trouble} reload={feed.sync} />
      <EndScroller label="Messages">
        <ChatLog feed={feed} tree={tree} />
      </EndScroller>
      <div class="composer">
        <Outcome of={saving} />
        <Button
          onClick={() => saving.run(() => download(`${sessionPath(sessionId)}/transcript`, `${sessionId}.jsonl`))}
        >
          Download this conversation
        </Button>
      </div>
    </>
  );
}

/** The session's conversation, or one that `/new` has ended. */
export function Chat(props: Props) {
  const { session, path } = props.feed;
  const hasEarlier = (session?.firstSeq ?? 1) > 1;
  const reading = useLoad<Page<Conversation> | undefined>(`${session?.sessionId}`, async () =>
    hasEarlier ? list(`${path}/conversations`, {}, MOST_CONVERSATIONS) : undefined,
  );
  const earlier = reading.data?.data.filter(({ sessionId }) => sessionId !== session?.sessionId) ?? [];
  const [chosenId, choose] = useState("");
  const chosen = earlier.find(({ sessionId }) => sessionId === chosenId);
  return (
    <section class="chat" aria-label="Chat">
      <Trouble {...reading} />
      {earlier.length > 0 && (
        <select
          aria-label="Conversation to show"
          value={chosenId}
          onChange={({ currentTarget }) => choose(currentTarget.value)}
        >
          <option value="">The current conversation</option>
          {earlier.map(({ sessionId, createdAt, title }) => (
            <option key={sessionId} value={sessionId}>
              {timeOfDay(createdAt)} · {title.slice(0, 60)}
            </option>
          ))}
        </select>
      )}
      {chosen && session ? (
        <EarlierChat key={chosenId} sessionKey={ofUser(session, session.key)} conversation={chosen} tree={props.tree} />
      ) : (
        <CurrentChat {...props} />
      )}
    </section>
  );
}
