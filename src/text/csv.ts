/** A spreadsheet runs a cell that starts like this as a formula. A number such as -5 is safe, and stays a number. */
function isFormula(text: string): boolean {
  // The escapes are the full-width forms of the same four signs.
  return /^[\t\r]|^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]/.test(text) && !/^[+-]?\d[\d.,]*(e[+-]?\d+)?$/i.test(text);
}

function cell(value: unknown, delimiter: string): string {
  const plain =
    value === undefined || value === null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);
  const text = isFormula(plain) ? `'${plain}` : plain;
  // A spreadsheet may split at any of the usual delimiters, whichever the file has.
  return /[",;\t\r\n]/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** One line of CSV, in which every cell stays text in a spreadsheet. */
export function csvLine(values: unknown[], delimiter = ","): string {
  return `${values.map((value) => cell(value, delimiter)).join(delimiter)}\r\n`;
}

/** Without it, Excel takes UTF-8 for the machine's own encoding. */
export const BYTE_ORDER_MARK = "\uFEFF";
