import { type ComponentChild, Fragment } from "preact";
import { useMemo } from "preact/hooks";
import { type Entry, textOf } from "../../../api/entries.ts";
import type { Task } from "../../../api/records.ts";
import { visibleText } from "../../../text/tokens.ts";
import type { Feed } from "../data/feed.ts";
import type { Tree } from "../data/tree.ts";
import { ofUser } from "../data/users.ts";
import { sessionLink } from "../frame/places.ts";
import { Icon, type IconName } from "../ui/icons.tsx";
import { Prose } from "../ui/prose.tsx";
import { nameOf, statusOf } from "../ui/status.tsx";
import { Button } from "../ui/widgets.tsx";
import { endingBefore, lastEnding } from "./endings.ts";
import { toolNotes } from "./tool-notes.ts";

/** What no transcript keeps, and where it goes. */
export interface Aside {
  key: string;
  afterSeq: number;
  node: ComponentChild;
}

function Note({ icon, text, task, isTrouble }: { icon: IconName; text: string; task?: Task; isTrouble?: boolean }) {
  const content = (
    <>
      <Icon name={icon} />
      <span>{text}</span>
    </>
  );
  if (task)
    return (
      <a class="note" href={sessionLink(ofUser(task, task.rootSessionKey), task.runId)}>
        {content}
      </a>
    );
  return <p class={isTrouble ? "note troubled" : "note"}>{content}</p>;
}

export function Said({ text, remark }: { text: string; remark?: string }) {
  return (
    <div class="said">
      {remark && <small>{remark}</small>}
      {text}
    </div>
  );
}

/** A reply without its reasoning and control tokens, as a chat would get it. */
function Reply({ text }: { text: string }) {
  return <Prose text={useMemo(() => visibleText(text), [text])} />;
}

function resultNote(task: Task | undefined): ComponentChild {
  const how = !task || task.outcome === "success" ? "reported back" : statusOf(task).text.toLowerCase();
  return <Note icon="reply" task={task} text={`${task ? nameOf(task) : "A sub-agent"} · ${how}`} />;
}

function nodeOf(entries: Entry[], at: number, feed: Feed, tree: Tree): ComponentChild {
  const entry = entries[at];
  if (!entry || entry.role === "tool") return null;
  if (entry.role === "assistant") {
    const notes = toolNotes(entries, at, feed.session?.state === "waiting");
    return [
      <Reply key="reply" text={textOf(entry)} />,
      notes.map((note) => <Note key={note.text} icon={note.isTrouble ? "alert" : "tree"} {...note} />),
    ];
  }
  const { source } = entry;
  if (source.kind === "announce") return resultNote(tree.tasks.get(source.runId));
  if (source.kind === "summary" || source.kind === "runtime") return null;
  return <Said text={textOf(entry)} remark={source.kind === "steer" ? "Steer" : undefined} />;
}

function redeliveries(entries: Entry[], feed: Feed, tree: Tree): Aside[] {
  return [...tree.tasks.values()].flatMap((task) => {
    const { redeliveredAt, requesterSessionKey, runId } = task;
    if (!redeliveredAt || requesterSessionKey !== feed.session?.key) return [];
    const before = entries.findLast(({ atMs }) => atMs < redeliveredAt);
    const node = <Note icon="reply" task={task} text={`${nameOf(task)} · redelivered`} />;
    return before ? { key: runId, afterSeq: before.seq, node } : [];
  });
}

/** The conversation as a person sees it, with notes on what happened between its messages. */
export function ChatLog({ feed, tree, commands = [] }: { feed: Feed; tree: Tree; commands?: Aside[] }) {
  const { shown, session } = feed;
  const asides = Map.groupBy([...commands, ...redeliveries(shown, feed, tree)], ({ afterSeq }) => afterSeq);
  const after = (seq: number) => asides.get(seq)?.map(({ key, node }) => <Fragment key={key}>{node}</Fragment>);
  const ending = (text?: string) => text && <Note icon="alert" text={text} isTrouble />;
  return (
    <>
      {feed.hasEarlier && (
        <Button kind="quiet" onClick={() => feed.showEarlier()}>
          Show earlier
        </Button>
      )}
      <div class="log" role="log" aria-label="Conversation">
        {after((session?.firstSeq ?? 1) - 1)}
        {shown.map((entry, at) => {
          const next = shown[at + 1];
          return (
            <Fragment key={entry.seq}>
              {nodeOf(shown, at, feed, tree)}
              {ending(next ? endingBefore(next, feed) : lastEnding(feed))}
              {after(entry.seq)}
            </Fragment>
          );
        })}
      </div>
    </>
  );
}
