import { Buffer } from "node:buffer";
import { type UnzipFileInfo, unzipSync, zipSync } from "fflate";
import { filesLimits } from "../limits.ts";
import { tooLarge, unreadable } from "../unreadable.ts";

/**
 * The XML parts of an Office file. No part is unpacked beyond the size that it declares, so a zip bomb is refused
 * by those sizes, or cut short if they lie.
 */
function unpackXml(name: string, bytes: Uint8Array): Record<string, Uint8Array> {
  let total = 0;
  const filter = (part: UnzipFileInfo): boolean => {
    if (!/\.(xml|rels)$/.test(part.name)) return false;
    total += Math.max(part.originalSize, part.size);
    if (total <= filesLimits.unpackedBytes) return true;
    throw tooLarge(name, `unpacks to more than ${filesLimits.unpackedBytes} bytes. Split it.`);
  };
  return unzipSync(bytes, { filter });
}

/** The library gives nothing for a cell that holds an error. As the text of a formula, it gives the `#DIV/0!`. */
function withErrorsAsText(xml: Uint8Array): Uint8Array {
  const part = Buffer.from(xml.buffer, xml.byteOffset, xml.length);
  if (!part.includes('t="e"')) return xml;
  return Buffer.from(part.toString("latin1").replace(/(<(?:\w+:)?c(?:\s[^<>]*)?\st=")e"/g, '$1str"'), "latin1");
}

export async function read(name: string, bytes: Uint8Array): Promise<{ text: string }> {
  const parts = unpackXml(name, bytes);
  const has = (folder: string): boolean => Object.keys(parts).some((path) => path.startsWith(folder));
  if (!has("word/") && !has("xl/"))
    throw unreadable(name, "is a zip archive, but not a .docx or .xlsx file. Save it as one of those, or as a PDF.");
  for (const [path, xml] of Object.entries(parts)) if (path.startsWith("xl/")) parts[path] = withErrorsAsText(xml);
  const { textOf } = await (has("word/") ? import("./word.ts") : import("./spreadsheet.ts"));
  // The libraries take only an archive, so they get one that holds what was checked, uncompressed.
  return { text: await textOf(zipSync(parts, { level: 0 }).buffer as ArrayBuffer) };
}
