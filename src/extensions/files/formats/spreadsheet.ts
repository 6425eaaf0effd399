import readSheets from "read-excel-file/universal";

/** Excel shows 15 digits. The rest is the noise of binary fractions, as in 0.30000000000000004. */
const SHOWN_DIGITS = 15;

function valueText(value: unknown): string {
  if (typeof value === "number")
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(SHOWN_DIGITS)));
  if (!(value instanceof Date)) return String(value ?? "");
  const moment = new Date(Math.round(value.getTime() / 1000) * 1000).toISOString().slice(0, 19);
  // A time with no date is stored as one on the calendar's first day.
  return moment
    .replace(/^1899-12-3[01]T/, "")
    .replace("T00:00:00", "")
    .replace("T", " ");
}

function cellText(value: unknown): string {
  const text = valueText(value);
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Each sheet as CSV, under its name. A formula gives the value that was saved with it. */
export async function textOf(archive: ArrayBuffer): Promise<string> {
  const sheets = await readSheets(archive, { trim: false });
  const sections = sheets.map(({ sheet, data }) => {
    const rows = data.map((row) => row.map(cellText).join(","));
    return [`[Sheet ${JSON.stringify(sheet)}]`, ...rows].join("\n");
  });
  return sections.join("\n\n");
}
