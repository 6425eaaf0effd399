import type { ComponentChild } from "preact";
import type { Listing } from "../data/reads.ts";
import { Button, Trouble } from "./widgets.tsx";

interface Props<Row> {
  label: string;
  keyOf(row: Row): string;
  /** Each cell under its heading. */
  columns: Record<string, (row: Row) => ComponentChild>;
  actions?: false | ((row: Row) => ComponentChild);
  /** What to say where there is no row. */
  none: string;
}

/** In a narrow window each row is a card of its own. */
function Table<Row>({ label, rows, keyOf, columns, actions, none }: Props<Row> & { rows: Row[] }) {
  if (rows.length === 0) return <p class="card muted">{none}</p>;
  return (
    <div class="card">
      <table class="rows" aria-label={label}>
        <thead>
          <tr>
            {Object.keys(columns).map((name) => (
              <th key={name}>{name}</th>
            ))}
            {actions && (
              <th>
                <span class="unseen">Actions</span>
              </th>
            )}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {Object.entries(columns).map(([name, cell]) => (
                <td key={name} data-name={name}>
                  <div>{cell(row)}</div>
                </td>
              ))}
              {actions && (
                <td>
                  <div class="actions">{actions(row)}</div>
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A list of the API, a page at a time. */
export function List<Row>({ of, ...props }: Props<Row> & { of: Listing<Row> }) {
  return (
    <>
      <Trouble {...of} />
      {of.data && <Table {...props} rows={of.data.data} />}
      {of.data?.next && <Button onClick={of.more}>Show more</Button>}
    </>
  );
}
