import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../data/api.ts";
import { Icon, type IconName } from "./icons.tsx";

export interface Parent {
  children?: ComponentChildren;
}

export function Button({
  kind,
  onClick,
  children,
  label,
}: Parent & { kind?: string; label?: string; onClick(): unknown }) {
  return (
    <button type="button" class={kind} aria-label={label} onClick={() => onClick()}>
      {children}
    </button>
  );
}

export function Empty({ icon, title, children }: Parent & { icon: IconName; title: string }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

/** Says that a reading failed, above what was read before. */
export function Trouble({ failure, reload }: { failure?: string; reload?(): unknown }) {
  if (!failure) return null;
  return (
    <p class="trouble" role="alert">
      {failure} {reload ? <Button onClick={reload}>Try again</Button> : "Trying again…"}
    </p>
  );
}

export interface Action {
  /** Does one thing at a time. The text that it gives, or its failure, becomes the outcome. */
  run(work: () => Promise<unknown>): Promise<void>;
  isBusy: boolean;
  outcome: { text: string; hasFailed?: boolean };
}

export function useAction(): Action {
  const [outcome, setOutcome] = useState<Action["outcome"]>({ text: "" });
  const isBusy = useRef(false);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (isBusy.current) return;
    isBusy.current = true;
    setOutcome({ text: "" });
    const next = await work().then(
      (text) => ({ text: typeof text === "string" ? text : "" }),
      (error) => ({ text: messageOf(error), hasFailed: true }),
    );
    isBusy.current = false;
    setOutcome(next);
  }
  return { run, isBusy: isBusy.current, outcome };
}

export function Outcome({ of: { outcome } }: { of: Action }) {
  return (
    <p class={outcome.hasFailed ? "outcome failed" : "outcome"} role="status">
      {outcome.text}
    </p>
  );
}

/** Keeps the end of its content in sight as that grows, unless the reader has scrolled away from it. */
export function EndScroller({ kind, label, children }: Parent & { kind?: string; label: string }) {
  const ref = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const scroller = ref.current as HTMLElement;
    let isAtEnd = true;
    let top = 0;
    scroller.addEventListener("scroll", () => {
      const isNear = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
      if (isNear || scroller.scrollTop < top) isAtEnd = isNear;
      top = scroller.scrollTop;
    });
    // What the reader unfolds should stay where it is.
    scroller.addEventListener("toggle", () => (isAtEnd = false), { capture: true });
    const observer = new ResizeObserver(() => isAtEnd && scroller.scrollTo(0, scroller.scrollHeight));
    for (const element of [scroller, ...scroller.children]) observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section ref={ref} class={`scroller ${kind ?? ""}`} tabIndex={0} aria-label={label}>
      <div class="log">{children}</div>
    </section>
  );
}

/** What may be wider than the window, and then scrolls sideways. */
export function Wide({ kind, children }: Parent & { kind?: string }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class={`wide ${kind ?? ""}`} tabIndex={0}>
      {children}
    </div>
  );
}

export function Figures({ figures }: { figures: Record<string, string> }) {
  return (
    <dl class="totals">
      {Object.entries(figures).map(([name, value]) => (
        <div class="card" key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
