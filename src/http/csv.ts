import type { Page } from "../api/pages.ts";
import { streamText } from "./stream-text.ts";

/** A spreadsheet runs a cell that starts like a formula, and tenants choose their models' names. */
function cell(value: unknown): string {
  if (typeof value !== "string") return String(value ?? "");
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

async function* lines<Row>(columns: (keyof Row)[], first: Page<Row>, read: (after: string) => Promise<Page<Row>>) {
  yield `${columns.join(",")}\r\n`;
  for (let page = first; ; page = await read(page.next)) {
    yield page.data.map((row) => `${columns.map((column) => cell(row[column])).join(",")}\r\n`).join("");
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
