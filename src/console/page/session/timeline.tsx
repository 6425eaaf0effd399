import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { may } from "../data/account.ts";
import type { Feed } from "../data/feed.ts";
import { useTicks } from "../data/store.ts";
import type { Tree } from "../data/tree.ts";
import { duration } from "../ui/format.ts";
import { Empty } from "../ui/widgets.tsx";
import { DelegationCard, isGrowing, originOf } from "./delegation-card.tsx";
import { delegationsOf, type Run } from "./delegations.ts";
import { RunRow } from "./run-row.tsx";
import { isFoldKey, neighbourOf } from "./tree-keys.ts";

const TICK_MS = 500;

const FILTERS: Record<string, (run: Run) => boolean> = {
  "All runs": () => true,
  Active: ({ endedAt }) => endedAt === undefined,
  "In trouble": ({ status }) => status.tone === "warn" || status.tone === "bad",
};

const LEGEND = { queue: "Queued", model: "Model", tool: "Tool", life: "Waiting", approval: "Approval" };

/** The runs that pass, each with those above it. */
function flatten(
  runs: Run[],
  passes: (run: Run) => boolean,
  isFolded: (run: Run) => boolean,
  level = 1,
): { run: Run; level: number }[] {
  return runs.flatMap((run) => {
    const below = flatten(run.children, passes, isFolded, level + 1);
    return below.length > 0 || passes(run) ? [{ run, level }, ...(isFolded(run) ? [] : below)] : [];
  });
}

/** Only the rows in sight have their steps read. */
function useSteps(tree: Tree): IntersectionObserver {
  const { observer, inSight } = useMemo(() => {
    const inSight = new Set<string>();
    const observer = new IntersectionObserver((changes) => {
      for (const { target, isIntersecting } of changes)
        inSight[isIntersecting ? "add" : "delete"](target.getAttribute("data-id") ?? "");
      tree.readSteps(inSight);
    });
    return { observer, inSight };
  }, [tree]);
  useLayoutEffect(() => tree.readSteps(inSight));
  return observer;
}

function rowOf({ target }: Event): { row: HTMLElement; id: string } | undefined {
  const row = (target as Element).closest<HTMLElement>(".row");
  return row ? { row, id: row.dataset.id ?? "" } : undefined;
}

interface Props {
  tree: Tree;
  feed: Feed;
  /** Whether the tree and the session have both been read. Rows drawn sooner would move under the pointer. */
  isReady: boolean;
  selectedId?: string;
  select(runId: string): void;
}

export function Timeline({ tree, feed, isReady, selectedId, select }: Props) {
  const [words, setWords] = useState("");
  const [filter, setFilter] = useState("All runs");
  const [folded, setFolded] = useState<Record<string, boolean>>({});
  const [focusedId, setFocusedId] = useState("");
  const observer = useSteps(tree);

  const all = isReady ? delegationsOf(tree, feed) : [];
  useTicks(all.some(isGrowing) ? TICK_MS : undefined);
  const passes = (run: Run) => run.name.toLowerCase().includes(words) && !!FILTERS[filter]?.(run);
  const isFolded = ({ id }: Run) => folded[id] ?? false;
  const shown = all
    .map((delegation) => ({ delegation, rows: flatten(delegation.roots, passes, isFolded) }))
    .filter(({ rows }) => rows.length > 0);
  const ids = shown.flatMap(({ rows }) => rows.map(({ run }) => run.id));
  const tabStop = [focusedId, selectedId].find((id) => id && ids.includes(id)) ?? ids[0];
  const now = tree.now();

  const toggle = (id: string, row: HTMLElement) => setFolded({ ...folded, [id]: row.ariaExpanded === "true" });
  function onClick(event: MouseEvent): void {
    const { row, id } = rowOf(event) ?? {};
    if (row && id) (row.ariaExpanded && (event.target as Element).closest(".fold") ? toggle : select)(id, row);
  }
  function onKeyDown(event: KeyboardEvent): void {
    const { key, altKey, ctrlKey, metaKey } = event;
    const { row, id } = rowOf(event) ?? {};
    if (!row || !id || altKey || ctrlKey || metaKey) return;
    const neighbour = neighbourOf(key, row, [...document.querySelectorAll<HTMLElement>(".row")]);
    if (key === "Enter" || key === " ") select(id);
    else if (isFoldKey(key, row)) toggle(id, row);
    else if (neighbour) neighbour.focus();
    else return;
    event.preventDefault();
  }

  const cards = shown.map(({ delegation, rows }) => {
    const originMs = originOf(delegation);
    return (
      <DelegationCard key={delegation.id} delegation={delegation} now={now}>
        <div
          role="tree"
          aria-label={`Runs of: ${delegation.title}`}
          onClick={onClick}
          onKeyDown={onKeyDown}
          onFocusIn={(event) => setFocusedId(rowOf(event)?.id ?? "")}
        >
          {rows.map(({ run, level }) => (
            <RunRow
              key={run.id}
              {...{ run, level, originMs, observer }}
              time={duration((run.endedAt ?? now) - run.createdAt)}
              isFolded={isFolded(run)}
              isSelected={run.id === selectedId}
              isTabStop={run.id === tabStop}
            />
          ))}
        </div>
      </DelegationCard>
    );
  });
  return (
    <div class="timeline">
      <div class="toolbar" hidden={all.length === 0}>
        <input
          type="search"
          placeholder="Filter"
          aria-label="Filter runs by name"
          onInput={({ currentTarget }) => setWords(currentTarget.value.trim().toLowerCase())}
        />
        <select aria-label="Filter runs by state" onChange={({ currentTarget }) => setFilter(currentTarget.value)}>
          {Object.keys(FILTERS).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <div class="legend" aria-hidden="true">
          {Object.entries(LEGEND).map(([kind, name]) => (
            <span key={kind}>
              <i class={kind} />
              {name}
            </span>
          ))}
        </div>
      </div>
      <div class="scroller">
        <div class="cards">{cards}</div>
        {isReady && all.length === 0 && (
          <Empty icon="tree" title="No sub-agents yet">
            When the agent delegates, each run appears here as it happens.
          </Empty>
        )}
        {all.length > 0 && shown.length === 0 && (
          <Empty icon="tree" title="No run matches">
            Change the filter to see the others.
          </Empty>
        )}
        {!tree.isComplete && (
          <p class="hint">
            Older runs are left out. <a href="#/tasks">Tasks</a> lists them all.
          </p>
        )}
        {shown.length > 0 && !selectedId && (
          <p class="hint">Select a run to read its transcript{may("write") && ", steer it or stop it"}.</p>
        )}
      </div>
    </div>
  );
}
