import { Refusal } from "../../refusal.ts";

/** Decodes a file so that encoding it again gives the same bytes, or gives nothing if it is not such text. */
export function asText(bytes: Uint8Array): string | undefined {
  try {
    return bytes.includes(0) ? undefined : new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Applies a change that works on `\n`, and keeps the file's byte order mark and its CRLF line ends. */
export function changeText(path: string, bytes: Uint8Array, change: (text: string) => string): Uint8Array {
  const whole = asText(bytes);
  if (whole === undefined) throw new Refusal(415, "not_text", `${path} is not UTF-8 text, so it cannot be edited.`);
  const mark = whole.startsWith("\ufeff") ? "\ufeff" : "";
  const text = whole.slice(mark.length);
  const isCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const changed = isCrlf ? change(text.replaceAll("\r\n", "\n")).replace(/\r?\n/g, "\r\n") : change(text);
  return new TextEncoder().encode(mark + changed);
}
