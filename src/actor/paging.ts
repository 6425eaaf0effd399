import type { Page } from "../api/pages.ts";
import { limits } from "../limits/index.ts";
import { Refusal } from "../refusal.ts";
import type { SqlValue } from "./host.ts";

/** Makes a page from up to `limit + 1` rows. Its cursor holds the last row's place in the order. */
export function toPage<Row, T>(
  rows: Row[],
  limit: number,
  placeOf: (row: Row) => SqlValue[],
  present: (row: Row) => T,
): Page<T> {
  const count = fitting(rows.slice(0, limit));
  const last = rows.length > count ? rows[count - 1] : undefined;
  const next = last ? placeOf(last).map((part) => encodeURIComponent(String(part))) : undefined;
  return { data: rows.slice(0, count).map(present), next: next?.join(",") ?? null };
}

/** How many of the rows one call between objects can carry. The first always goes. */
function fitting(rows: unknown[]): number {
  let chars = 0;
  for (const [index, row] of rows.entries()) {
    chars += JSON.stringify(row).length;
    if (chars > limits.pageOfRowsChars && index > 0) return index;
  }
  return rows.length;
}

export function readCursor(after: string, parts: number): string[] {
  try {
    const place = after.split(",").map(decodeURIComponent);
    if (place.length === parts) return place;
  } catch {
    // Refused below.
  }
  throw new Refusal(400, "invalid_request", "`after` must be the `next` of an earlier page of this list.");
}

/** The `WHERE` of a query, from the filters that were given. */
export class Conditions {
  readonly params: SqlValue[] = [];
  readonly #clauses: string[] = [];

  /** Adds the clause, unless a value is missing. */
  add(clause: string, ...values: (SqlValue | undefined)[]): this {
    if (values.includes(undefined)) return this;
    this.#clauses.push(clause);
    this.params.push(...(values as SqlValue[]));
    return this;
  }

  /** Keeps the rows past the cursor, in an order by `columns`. */
  past(after: string | undefined, columns: string[], direction: "<" | ">"): this {
    if (after === undefined) return this;
    return this.add(`(${columns}) ${direction} (${columns.map(() => "?")})`, ...readCursor(after, columns.length));
  }

  get sql(): string {
    return this.#clauses.join(" AND ") || "1";
  }
}
