import { isTable } from "../../../config/document.ts";
import { BYTE_ORDER_MARK, csvLine } from "../../../text/csv.ts";
import { findColumn, type Row, type Sheet } from "./rows.ts";

const FIELD = /\{\{\s*([^{}\s](?:[^{}]*[^{}\s])?)\s*\}\}/g;
const ID_CHARS = 200;

/** A row's agent, or why it can have none. */
export type RowItem = { id: string; task: string } | { id: string; error: string };

export interface RowResult {
  id: string;
  outcome?: string;
  result?: string;
  value?: unknown;
  error?: string;
  usage?: { usd?: number };
}

export function fieldsIn(template: string): string[] {
  return [...template.matchAll(FIELD)].map(([, name]) => name as string);
}

function textOf(value: unknown): string {
  return typeof value === "object" ? (value === null ? "" : JSON.stringify(value)) : String(value);
}

/** A column may be named `constructor` or `length`, which a row that lacks it must not inherit. */
function cellOf(row: unknown, name: string): unknown {
  return isTable(row) && Object.hasOwn(row, name) ? row[name] : undefined;
}

/** The `id` column, if it tells the rows apart, and else their numbers. */
function idsOf({ columns, rows }: Sheet): string[] {
  const column = findColumn(columns, "id");
  const ids = rows.map((row) => (column === undefined ? "" : textOf(row[column] ?? "")));
  const areUsable = new Set(ids).size === ids.length && ids.every((id) => id && id.length <= ID_CHARS);
  return areUsable ? ids : rows.map((_, index) => `row ${index + 1}`);
}

export function itemsOf(sheet: Sheet, template: string): RowItem[] {
  const columns = new Map(fieldsIn(template).map((name) => [name, findColumn(sheet.columns, name) as string]));
  return idsOf(sheet).map((id, index) => {
    const row = sheet.rows[index] as Row;
    const cellAt = (name: string): unknown =>
      cellOf(row, findColumn(Object.keys(row), columns.get(name) ?? name) ?? name);
    const missing = columns.keys().find((name) => cellAt(name) === undefined);
    if (missing) return { id, error: `The row has no "${missing}".` };
    if (columns.keys().every((name) => !textOf(cellAt(name)).trim()))
      return { id, error: "The row has nothing to ask about." };
    return { id, task: template.replace(FIELD, (_, name: string) => textOf(cellAt(name))) };
  });
}

/** A result's name gives way to one that is taken, so that no cell is lost. */
function freeNames(taken: string[], names: string[]): string[] {
  const used = new Set(taken.map((name) => name.toLowerCase()));
  return names.map((name) => {
    let free = name;
    while (used.has(free.toLowerCase())) free = `result_${free}`;
    used.add(free.toLowerCase());
    return free;
  });
}

/** The input's rows, each with its result beside it. In CSV, each field of a typed result gets a column. */
export function resultsText({ columns, rows, delimiter }: Sheet, results: RowResult[], asCsv: boolean): string {
  if (!asCsv) {
    const fields = ["outcome", "result", "value", "error", "usage"] as const;
    const names = freeNames(columns, [...fields]);
    const beside = (result?: RowResult): Row => Object.fromEntries(fields.map((it, at) => [names[at], result?.[it]]));
    return rows.map((row, index) => `${JSON.stringify({ ...row, ...beside(results[index]) })}\n`).join("");
  }
  const fields = [...new Set(results.flatMap(({ value }) => (isTable(value) ? Object.keys(value) : [])))];
  const hasText = fields.length === 0 || results.some(({ result, value }) => result !== undefined && !isTable(value));
  const names = freeNames(columns, ["outcome", "error", "usd", ...(hasText ? ["result"] : []), ...fields]);
  const lines = rows.map((row, index) => {
    const { outcome, result, value, error, usage } = results[index] as RowResult;
    const answer = [
      ...(hasText ? [isTable(value) ? "" : (value ?? result)] : []),
      ...fields.map((it) => cellOf(value, it)),
    ];
    const usd = usage?.usd === undefined ? "" : Number(usage.usd.toFixed(6));
    return csvLine([...columns.map((column) => cellOf(row, column)), ...answer, outcome, error, usd], delimiter);
  });
  return BYTE_ORDER_MARK + csvLine([...columns, ...names.slice(3), ...names.slice(0, 3)], delimiter) + lines.join("");
}
