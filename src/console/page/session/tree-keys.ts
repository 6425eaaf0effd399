const PAGE_ROWS = 15;

/** The row that a key leads to, by WAI-ARIA's tree pattern. */
export function neighbourOf(key: string, row: HTMLElement, rows: HTMLElement[]): HTMLElement | undefined {
  const at = rows.indexOf(row);
  const isAbove = (other: HTMLElement) => Number(other.ariaLevel) < Number(row.ariaLevel);
  return {
    ArrowDown: rows[at + 1] ?? row,
    ArrowUp: rows[at - 1] ?? row,
    ArrowLeft: rows.slice(0, at).findLast(isAbove) ?? row,
    ArrowRight: (row.ariaExpanded && rows[at + 1]) || row,
    Home: rows[0],
    End: rows.at(-1),
    PageDown: rows[at + PAGE_ROWS] ?? rows.at(-1),
    PageUp: rows[at - PAGE_ROWS] ?? rows[0],
  }[key];
}

/** Whether the key folds or unfolds the row. */
export const isFoldKey = (key: string, { ariaExpanded }: HTMLElement): boolean =>
  ariaExpanded !== null && key === (ariaExpanded === "true" ? "ArrowLeft" : "ArrowRight");
