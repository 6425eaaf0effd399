import readSheets from "read-excel-file/universal";

/** Excel shows 15 digits. The rest is the noise of binary fractions, as in 0.30000000000000004. */
const SHOWN_DIGITS = 15;
const DAY_ZERO_MS = Date.UTC(1899, 11, 30);

function valueText(value: unknown): string {
  if (typeof value === "number")
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(SHOWN_DIGITS)));
  if (!(value instanceof Date)) return String(value ?? "");
  const ms = Math.round(value.getTime() / 1000) * 1000;
  const [day, time = ""] = new Date(ms).toISOString().slice(0, 19).split("T");
  // A time of day or a duration is stored as a moment in the calendar's first days.
  if (ms >= DAY_ZERO_MS && ms < Date.UTC(1900, 2, 1))
    return `${String(Math.floor((ms - DAY_ZERO_MS) / 3_600_000)).padStart(2, "0")}${time.slice(2)}`;
  return time === "00:00:00" ? `${day}` : `${day} ${time}`;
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
