import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { decodeBuffer } from "encoding-sniffer";
import { messageOf } from "../../../refusal.ts";

export type Row = Record<string, unknown>;

export interface Sheet {
  columns: string[];
  rows: Row[];
  /** Absent for JSON. */
  delimiter?: string;
}

const DELIMITERS = [",", ";", "\t", "|"];
/** A title, a note or Excel's `sep=` line may stand above the header. */
const HEADER_WITHIN_LINES = 30;
/** In a file of one column, nothing divides a line. */
const NO_DELIMITER = "\0";

/** Names are matched whatever their case, spacing or Unicode form. */
function plainName(name: string): string {
  return name
    .normalize("NFKC")
    .replace(/[\s_-]+/g, " ")
    .trim()
    .toLowerCase();
}

export function findColumn(columns: string[], name: string): string | undefined {
  return columns.includes(name) ? name : columns.find((column) => plainName(column) === plainName(name));
}

function missingColumn(wanted: string[], columns: string[]): Error {
  const missing = wanted.find((name) => findColumn(columns, name) === undefined);
  return new Error(`It has no column "${missing}". Its columns are: ${columns.join(", ").slice(0, 500) || "none"}.`);
}

/** `line` is where a record ends. `to` is the number of records to read. */
function cellsOf(text: string, delimiter: string, firstLine: number, to?: number): { cells: string[]; line: number }[] {
  const options = { delimiter, to, relax_column_count: true, relax_quotes: true, ltrim: true, info: true };
  const records = parse(text, options) as unknown as { record: string[]; info: { lines: number } }[];
  return records.map(({ record, info }) => ({
    cells: record.map((cell) => cell.trim()),
    line: firstLine + info.lines - 1,
  }));
}

interface Header {
  names: string[];
  delimiter: string;
  lastLine: number;
}

/** A name in quotes may go on over several lines. */
function headerAt(lines: string[], index: number, delimiter: string): Header {
  try {
    const [record] = cellsOf(lines.slice(index, index + HEADER_WITHIN_LINES).join("\n"), delimiter, index + 1, 1);
    return { names: record?.cells ?? [], delimiter, lastLine: record?.line ?? 0 };
  } catch {
    // A quote is left open, so this line is no header.
    return { names: [], delimiter, lastLine: 0 };
  }
}

/** The header is the first line that names all the wanted columns, and that also tells the delimiter. */
function findHeader(lines: string[], wanted: string[]): Header {
  const candidates = lines
    .slice(0, HEADER_WITHIN_LINES)
    .flatMap((_, index) =>
      DELIMITERS.map((delimiter) => headerAt(lines, index, delimiter)).sort((a, b) => b.names.length - a.names.length),
    );
  const header = candidates.find(({ names }) => wanted.every((name) => findColumn(names, name) !== undefined));
  if (header) return header;
  throw missingColumn(wanted, candidates.toSorted((a, b) => b.names.length - a.names.length)[0]?.names ?? []);
}

/** A name for a column that has none or repeats one. It ends in the column's number, and no other column has it. */
function spareName(names: string[], at: number): string {
  let name = `${names[at] || "column"} ${at + 1}`;
  while (names.includes(name)) name += ` ${at + 1}`;
  return name;
}

function readCsv(text: string, wanted: string[]): Sheet {
  const lines = text.split("\n");
  const { lastLine, delimiter, names } = findHeader(lines, wanted);
  const body = lines.slice(lastLine).join("\n");
  const isHeader = (cells: string[]): boolean => names.length > 1 && names.every((name, at) => name === cells[at]);
  const records = cellsOf(body, names.length > 1 ? delimiter : NO_DELIMITER, lastLine + 1).filter(
    ({ cells }) => cells.some(Boolean) && !isHeader(cells),
  );
  const long = records.find(({ cells }) => cells.slice(names.length).some(Boolean));
  if (long)
    throw new Error(
      `Line ${long.line} has more cells than the header. Put quotes around a cell that holds "${delimiter}".`,
    );
  const repeated = wanted.find((name) => names.filter((it) => plainName(it) === plainName(name)).length > 1);
  if (repeated) throw new Error(`It has two columns named "${repeated}". Rename one.`);
  // A column without a name of its own is kept if it holds anything.
  const columns = names.flatMap((name, at) => {
    if (name && names.indexOf(name) === at) return { name, at };
    return records.some(({ cells }) => cells[at]) ? { name: spareName(names, at), at } : [];
  });
  const rows = records.map(({ cells }) => Object.fromEntries(columns.map(({ name, at }) => [name, cells[at] ?? ""])));
  return { columns: columns.map(({ name }) => name), rows, delimiter };
}

/** A number too large for JavaScript to hold exactly, such as an id of 19 digits, stays as it was written. */
function parseExactly(text: string): unknown {
  const { rawJSON } = JSON as unknown as { rawJSON(text: string): object };
  return JSON.parse(text, (name, value: unknown, { source = "" }: { source?: string } = {}) =>
    name && typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? rawJSON(source) : value,
  );
}

function objectIn(json: unknown, where: string): Row {
  if (typeof json === "object" && json && !Array.isArray(json)) return json as Row;
  throw new Error(`${where} is not a JSON object.`);
}

function readLine(line: string, index: number): Row[] {
  if (!line.trim()) return [];
  try {
    return [objectIn(parseExactly(line.trim()), "it")];
  } catch (error) {
    throw new Error(`Line ${index + 1}: ${messageOf(error)}. JSON Lines has one whole object on each line.`);
  }
}

function readJson(text: string, wanted: string[]): Sheet {
  const rows = text.trimStart().startsWith("[")
    ? (parseExactly(text) as unknown[]).map((item, index) => objectIn(item, `Item ${index + 1}`))
    : text.split("\n").flatMap(readLine);
  const columns = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  if (wanted.some((name) => findColumn(columns, name) === undefined)) throw missingColumn(wanted, columns);
  return { columns, rows };
}

/** Reads a CSV, JSON Lines or JSON file that has the `wanted` columns. */
export function readSheet(path: string, wanted: string[], encoding?: string): Sheet {
  const bytes = readFileSync(path);
  if (["PK\u0003\u0004", "\xd0\xcf\x11\xe0"].includes(bytes.toString("latin1", 0, 4)))
    throw new Error(`${path} is a workbook or an archive. Save it as CSV.`);
  const defaultEncoding = encoding ? new TextDecoder(encoding).encoding : isUtf8(bytes) ? "utf-8" : "windows-1252";
  // Only a byte order mark is sniffed: a cell may well hold HTML that names another encoding.
  const text = decodeBuffer(bytes, { defaultEncoding, maxBytes: 3 }).replace(/\r\n?/g, "\n");
  try {
    const isJson = /\.(jsonl|ndjson|json)$/i.test(path) || /^\s*(\[\s*)?\{\s*"/.test(text);
    const sheet = isJson ? readJson(text, wanted) : readCsv(text, wanted);
    if (sheet.rows.length === 0) throw new Error("It has no rows.");
    return sheet;
  } catch (error) {
    throw new Error(`${path}: ${messageOf(error)}`);
  }
}
