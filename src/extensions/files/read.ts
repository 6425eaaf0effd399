import { Buffer, isUtf8 } from "node:buffer";
import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import { compute } from "../../compute/run.ts";
import { limits } from "../../limits/index.ts";
import type { Reading } from "../../objects/session/files.ts";
import { Refusal } from "../../refusal.ts";
import { imageTypeOf } from "../../text/images.ts";
import type { NewFile } from "./protocol.ts";
import { assertTextFits, tooLarge, unreadable } from "./unreadable.ts";

const documentJob = { name: "document", load: () => import("./jobs/document.ts") };

/** By the first bytes, since names and declared types are often wrong. `ole` is Office's older container. */
function containerOf(bytes: Uint8Array): "pdf" | "zip" | "ole" | undefined {
  const start = Buffer.from(bytes.subarray(0, 64)).toString("latin1");
  if (/^(\xef\xbb\xbf)?\s*%PDF-/.test(start)) return "pdf";
  if (start.startsWith("PK\x03\x04")) return "zip";
  return start.startsWith("\xd0\xcf\x11\xe0") ? "ole" : undefined;
}

/** Reads a PDF, a Word file or a spreadsheet in a job. It gives nothing for other bytes. */
export async function readDocument(
  { host, tenant }: ConfiguredActor,
  { name, bytes }: NewFile,
  signal?: AbortSignal,
): Promise<{ text: string; pages?: number } | undefined> {
  const container = containerOf(bytes);
  if (!container) return undefined;
  if (container === "ole")
    throw unreadable(
      name,
      "has a password, or is in an old Office format. Save it as .docx or .xlsx, without a password.",
    );
  try {
    return await compute(host, documentJob, { name, bytes, container }, { tenant: tenant.uid, signal });
  } catch (error) {
    const isCutOff = error instanceof Refusal && ["timeout", "job_ended"].includes(error.type);
    throw isCutOff ? tooLarge(name, `was not read. ${error.message}`) : error;
  }
}

/** Any bytes are valid Windows-1252, so only these tell a binary file from text. */
const CONTROL_CHARACTER = /[^\P{Cc}\t\n\f\r]/u;

/** As in `covey batch`, text that is not Unicode is taken for Windows-1252, in which Excel saves a CSV file. */
async function decodeText({ name, bytes }: NewFile): Promise<string> {
  const { getEncoding } = await import("encoding-sniffer/sniffer");
  try {
    // Only a byte order mark is sniffed: the text may hold HTML that names another encoding.
    const encoding = getEncoding(bytes, { maxBytes: 3, defaultEncoding: isUtf8(bytes) ? "utf-8" : "windows-1252" });
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: false }).decode(bytes);
    const isBinary = encoding === "windows-1252" ? CONTROL_CHARACTER.test(text) : text.includes("\0");
    if (!isBinary) return text.replace(/\r\n?/g, "\n");
  } catch {}
  const kinds = "a PDF, a .docx or .xlsx file, or a PNG, JPEG, GIF or WebP image";
  throw unreadable(name, `is not text, ${kinds}. If it is text, save it as UTF-8.`);
}

/** Reads any file that can be attached. It throws a `Refusal` that names the file and the cause. */
export async function readBytes(actor: ConfiguredActor, file: NewFile): Promise<Reading> {
  const image = imageTypeOf(file.bytes);
  if (image && file.bytes.length > limits.imageBytes)
    throw tooLarge(file.name, `is an image of more than ${limits.imageBytes} bytes. Make it smaller.`);
  if (image) return { image };
  const reading = (await readDocument(actor, file)) ?? { text: await decodeText(file) };
  assertTextFits(file.name, reading.text.length);
  return reading;
}
