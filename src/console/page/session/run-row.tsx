import { Component } from "preact";
import type { Stretch } from "../data/tree.ts";
import { dollars, duration, short } from "../ui/format.ts";
import { Icon } from "../ui/icons.tsx";
import type { Run } from "./delegations.ts";

export interface Row {
  run: Run;
  /** Counts from 1. */
  level: number;
  /** Where the axis starts. */
  originMs: number;
  time: string;
  isFolded: boolean;
  isSelected: boolean;
  isTabStop: boolean;
  /** Is told when the row comes into sight. */
  observer: IntersectionObserver;
}

function barOf({ createdAt, startedAt, endedAt, stretches }: Run): Stretch[] {
  const bar: Stretch[] = [];
  if (startedAt !== createdAt) bar.push({ kind: "queue", from: createdAt, to: startedAt ?? endedAt, name: "Queued" });
  if (startedAt !== undefined) bar.push({ kind: "life", from: startedAt, to: endedAt });
  return [...bar, ...stretches];
}

/** One without an end reaches to the axis's `--now`, so it grows with no work here. */
function Segment({ kind, from, to, name = "", originMs }: Stretch & { originMs: number }) {
  const style = { "--from": String(from - originMs), "--to": to === undefined ? "var(--now)" : String(to - originMs) };
  const title = name && to !== undefined ? `${name}, ${duration(to - from)}` : name;
  return <i class={to === undefined ? `${kind} open` : kind} title={title} style={style} />;
}

function looksOf({ run, level, originMs, time, isFolded, isSelected, isTabStop }: Row): string {
  const { name, status, total, stretches, startedAt, endedAt, children } = run;
  const bar = [startedAt, endedAt, stretches.length, stretches.at(-1)?.kind, stretches.at(-1)?.from];
  return [
    name,
    status.text,
    total.tokens,
    total.usd,
    bar,
    children.length > 0,
    level,
    originMs,
    time,
    isFolded,
    isSelected,
    isTabStop,
  ].join();
}

/** It is drawn again only when it would look different, which keeps a tree of thousands quick. */
export class RunRow extends Component<Row> {
  #element: Element | null = null;
  #looks = "";

  override shouldComponentUpdate(next: Row): boolean {
    return looksOf(next) !== this.#looks;
  }

  readonly #observe = (element: Element | null): void => {
    if (this.#element) this.props.observer.unobserve(this.#element);
    if (element) this.props.observer.observe(element);
    this.#element = element;
  };

  override render(row: Row) {
    const { run, level, originMs, time, isFolded, isSelected, isTabStop } = row;
    const { id, name, status, total, children } = run;
    this.#looks = looksOf(row);
    return (
      <div
        ref={this.#observe}
        class="row"
        role="treeitem"
        data-id={id}
        data-tone={status.tone}
        tabIndex={isTabStop ? 0 : -1}
        aria-level={level}
        aria-selected={isSelected}
        aria-expanded={children.length > 0 ? !isFolded : undefined}
      >
        <span class="label" style={{ "--level": String(level - 1) }}>
          <span class="fold">
            <Icon name="chevron" />
          </span>
          <span class="mark">
            <Icon name={status.icon} />
          </span>
          <span class="name" title={name}>
            {name}
          </span>
        </span>
        <span class="status">{status.text}</span>
        <span class="bar" aria-hidden="true">
          {barOf(run).map((stretch, at) => (
            <Segment key={at} {...stretch} originMs={originMs} />
          ))}
        </span>
        <span class="time">{time}</span>
        <span class="tokens">{total.tokens > 0 ? short(total.tokens) : "–"}</span>
        <span class="cost">{dollars(total.usd)}</span>
      </div>
    );
  }
}
