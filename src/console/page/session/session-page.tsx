import { useLayoutEffect, useState } from "preact/hooks";
import { may } from "../data/account.ts";
import { Feed } from "../data/feed.ts";
import { useOverview } from "../data/overview.ts";
import { useOwnStore } from "../data/store.ts";
import { Tree } from "../data/tree.ts";
import { userIn } from "../data/users.ts";
import { go, isTaskRequester, sessionLink, useTitle } from "../frame/places.ts";
import { joined } from "../ui/format.ts";
import { nameOf } from "../ui/status.tsx";
import { Empty, Trouble } from "../ui/widgets.tsx";
import { ApprovalList } from "./approvals.tsx";
import { Chat } from "./chat.tsx";
import { OWN_TURNS, rootRunsOf } from "./delegations.ts";
import { OwnPanel, RunPanel } from "./run-panel.tsx";
import { Timeline } from "./timeline.tsx";

const rowOf = (id: string) => document.querySelector<HTMLElement>(`[data-id="${CSS.escape(id)}"]`);

function reveal(id: string): void {
  const row = rowOf(id);
  row?.scrollIntoView({ block: "nearest" });
  // In a narrow window the panel covers the row that had the focus.
  if (!row?.checkVisibility({ visibilityProperty: true })) document.querySelector<HTMLElement>(".run")?.focus();
}

/** The chat beside the timeline of all that it delegated. In a narrow window they are two tabs. */
export function SessionPage({ place: [key = "", runId = ""] }: { place: string[] }) {
  const overview = useOverview();
  const tree = useOwnStore((signal) => new Tree(key, signal));
  const feed = useOwnStore((signal) => new Feed(key, `message/${key}`, signal));
  const { session } = feed;
  const tasks = [...tree.tasks.values()];
  // The requester of a task or a scheduled job has tasks, and no conversation.
  const hasChat = !isTaskRequester(key) && !(feed.isRefused && !session && tasks.length > 0);
  useLayoutEffect(() => {
    if (!isTaskRequester(key)) void feed.sync();
  }, [key, feed]);
  useLayoutEffect(() => {
    if (session) feed.reachBackTo(rootRunsOf(tree));
  });
  const title = session
    ? (session.label ?? session.title ?? "Chat")
    : tasks[0] && !hasChat
      ? nameOf(tasks[0])
      : "Session";
  useTitle(
    title,
    session ? joined(session.user, session.agentId, session.model) : isTaskRequester(key) ? "API task" : "",
  );

  const keys = new Set([session?.key, ...tasks.map(({ sessionKey }) => sessionKey)]);
  const approvals = overview.approvals.filter(({ user, sessionKey }) => user === userIn(key) && keys.has(sessionKey));
  const waiting = [session, ...tasks].flatMap((it) => (it?.waitingOn === "approval" ? [it.runId] : [])).join();
  useLayoutEffect(() => void overview.refresh(), [waiting, session?.busy, overview]);

  useLayoutEffect(() => tree.keep(runId.startsWith(OWN_TURNS) ? "" : runId), [runId, tree]);
  const task = tree.tasks.get(runId);
  const selectedId = task || runId.startsWith(OWN_TURNS) ? runId : undefined;
  const [tab, setTab] = useState("Chat");
  useLayoutEffect(() => {
    if (!selectedId) return;
    setTab("Runs");
    requestAnimationFrame(() => reveal(selectedId));
  }, [selectedId]);
  function close(): void {
    go(sessionLink(key));
    requestAnimationFrame(() => rowOf(runId)?.focus());
  }

  if (feed.isRefused && !session && tasks.length === 0 && (tree.isReady || tree.failure)) {
    return (
      <Empty icon="alert" title="This session cannot be shown">
        {feed.failure} <a href="#/">Go to the start</a>
      </Empty>
    );
  }
  const isReady = tree.isReady && Boolean(session || feed.failure || isTaskRequester(key));
  const requests = (
    <div class="requests">
      {waiting && !may("admin") && (
        <p class="trouble">A tool call waits for approval. Deciding needs a key with the scope admin.</p>
      )}
      <ApprovalList approvals={approvals} />
    </div>
  );
  return (
    <div class="session-frame">
      <Trouble failure={hasChat && !(feed.isRefused && !session) ? feed.trouble : ""} reload={feed.sync} />
      <Trouble failure={feed.trouble && hasChat ? "" : tree.failure} />
      <div class={hasChat ? "session" : "session no-chat"} data-tab={hasChat ? tab : "Runs"}>
        {hasChat && (
          <div class="tabs">
            {["Chat", "Runs"].map((name) => (
              <button key={name} type="button" aria-pressed={name === tab} onClick={() => setTab(name)}>
                {name}
                {name === "Chat" && approvals.length > 0 && <span class="badge">{approvals.length}</span>}
              </button>
            ))}
          </div>
        )}
        {hasChat && (
          <Chat feed={feed} tree={tree}>
            {requests}
          </Chat>
        )}
        <section class="runs" aria-label="Runs" onKeyDown={(event) => event.key === "Escape" && selectedId && close()}>
          {!hasChat && requests}
          <Timeline {...{ tree, feed, isReady, selectedId }} select={(id) => go(sessionLink(key, id))} />
          <div class="panel">
            {task ? (
              <RunPanel key={runId} task={task} now={tree.now()} close={close} />
            ) : (
              selectedId && <OwnPanel feed={feed} close={close} />
            )}
          </div>
        </section>
      </div>
    </div>
  );
}
