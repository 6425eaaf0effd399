import { structuredPatch } from "diff";
import { useMemo } from "preact/hooks";

const PATIENCE_MS = 1000;

/** The lines that differ, with a few around them. */
export function Diff({ before, after }: { before: string; after: string }) {
  const patch = useMemo(
    () => structuredPatch("", "", `${before}\n`, `${after}\n`, "", "", { timeout: PATIENCE_MS }),
    [before, after],
  );
  if (!patch) return <p class="muted">They differ in too many lines to show.</p>;
  if (patch.hunks.length === 0) return <p class="muted">They are the same.</p>;
  return (
    <pre class="diff">
      {patch.hunks.map(({ newStart, lines }) => [
        <small key="start">Line {newStart}</small>,
        lines.map((line, at) => {
          const Line = line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span";
          return <Line key={at}>{line}</Line>;
        }),
      ])}
    </pre>
  );
}
