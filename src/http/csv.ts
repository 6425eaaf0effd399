import type { Page } from "../api/pages.ts";
import { csvLine } from "../text/csv.ts";
import { streamText } from "./stream-text.ts";

async function* lines<Row>(columns: (keyof Row)[], first: Page<Row>, read: (after: string) => Promise<Page<Row>>) {
  yield csvLine(columns);
  for (let page = first; ; page = await read(page.next)) {
    yield page.data.map((row) => csvLine(columns.map((column) => row[column]))).join("");
    if (page.next === null) return;
  }
}

/** A list from its first page to its end, as one file. */
export function csvResponse<Row>(
  columns: (keyof Row)[],
  first: Page<Row>,
  read: (after: string) => Promise<Page<Row>>,
): Response {
  return streamText(lines(columns, first, read), "text/csv; charset=utf-8");
}
