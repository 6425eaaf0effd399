import { type ComponentChild, Fragment } from "preact";
import { useMemo } from "preact/hooks";
import { type Entry, type Source, textOf } from "../../../api/entries.ts";
import type { Feed } from "../data/feed.ts";
import { dollars, duration, joined, moment, short } from "../ui/format.ts";
import { Button, EndScroller, type Parent } from "../ui/widgets.tsx";
import { endingBefore } from "./endings.ts";

const SOURCES: Record<Source["kind"], string> = {
  user: "User",
  task: "Task",
  steer: "Steer",
  announce: "Result",
  session: "Session",
  summary: "Summary",
  runtime: "Runtime",
};
const GLIMPSE_CHARS = 200;
const UNFOLDED_CHARS = 4000;

/** One line, which opens to the whole text. That is laid out only then, since it may be long. */
function folded(name: string, text: string, glimpse = text): ComponentChild {
  return (
    <details>
      <summary>
        {name && <b>{name}</b>}
        <span>{glimpse.slice(0, GLIMPSE_CHARS)}</span>
      </summary>
      <pre>{text}</pre>
    </details>
  );
}

const plain = (text: string): ComponentChild =>
  text.length > UNFOLDED_CHARS ? folded("", text) : <p class="text">{text}</p>;

/** Text from a child or from the web stands in a frame for the model, which says nothing to a reader. */
function unframed(text: string): string {
  const [, inner] = text.split(/^(?:<\/?child_result>|<<<\w+ id="[\w-]+">>>)$/m, 2);
  return inner?.trim() || text;
}

function bodyOf(entry: Entry): ComponentChild[] {
  if (entry.role === "assistant") {
    return entry.parts.map((part) => {
      if (part.type === "toolCall") return folded(part.name, part.input);
      return part.type === "thinking" ? folded("thinking", part.text) : plain(part.text);
    });
  }
  const images = entry.parts.map((part) => part.type === "image" && plain(`[Image: ${part.mediaType}]`));
  const text = textOf(entry);
  if (entry.role === "tool") return [folded(entry.name, text, unframed(text)), images];
  return entry.source.kind === "announce" ? [folded("", text, unframed(text))] : [plain(text), images];
}

function Line({ kind, atMs, facts, children }: Parent & { kind: string; atMs?: number; facts?: string }) {
  return (
    <div class="entry" data-kind={kind}>
      <span class="kind" title={atMs ? moment(atMs) : undefined}>
        {kind}
      </span>
      <div>{children}</div>
      <small>{facts}</small>
    </div>
  );
}

function EntryLine({ entry }: { entry: Entry }) {
  return useMemo(() => {
    const ofTool = entry.role === "tool" && (entry.isError ? "Error" : "Tool");
    const usage = entry.role === "assistant" ? entry.usage : undefined;
    const facts = joined(
      entry.role !== "user" && entry.startedAtMs && duration(entry.atMs - entry.startedAtMs),
      usage && `${short(usage.input)} in, ${short(usage.output)} out`,
      usage?.usd !== undefined && dollars(usage.usd),
    );
    const kind = entry.role === "user" ? SOURCES[entry.source.kind] : ofTool || "Model";
    return (
      <Line kind={kind} atMs={entry.atMs} facts={facts}>
        {bodyOf(entry)}
      </Line>
    );
  }, [entry]);
}

/** The exact transcript, as text. */
export function Transcript({ feed }: { feed: Feed }) {
  const { shown, draft, queue, session } = feed;
  return (
    <EndScroller kind="transcript" label="Transcript">
      {feed.hasEarlier && (
        <Button kind="quiet" onClick={() => feed.showEarlier()}>
          Show earlier
        </Button>
      )}
      {shown.map((entry) => {
        const ending = endingBefore(entry, feed);
        return (
          <Fragment key={entry.seq}>
            {ending && <Line kind="Ended">{ending}</Line>}
            <EntryLine entry={entry} />
          </Fragment>
        );
      })}
      {draft && (
        <Line kind="Model">
          <p class="text">{draft}</p>
        </Line>
      )}
      {queue.map(({ kind, runId, text }, at) => (
        <Line key={runId ?? at} kind={kind === "steer" ? "Steer" : "User"} facts="Queued">
          {plain(text)}
        </Line>
      ))}
      {session && shown.length === 0 && <p class="remark muted">Nothing is in it yet.</p>}
    </EndScroller>
  );
}
