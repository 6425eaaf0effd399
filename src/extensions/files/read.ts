import { Buffer } from "node:buffer";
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

async function decodeText({ name, bytes }: NewFile): Promise<string> {
  const { getEncoding } = await import("encoding-sniffer/sniffer");
  try {
    // Only a byte order mark counts. To guess at an encoding would garble text without a word.
    const encoding = getEncoding(bytes, { maxBytes: 3, defaultEncoding: "utf-8" });
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: false }).decode(bytes);
    if (!text.includes("\0")) return text.replace(/\r\n?/g, "\n");
  } catch {}
  const kinds = "a PDF, a .docx or .xlsx file, or a PNG, JPEG, GIF or WebP image";
  throw unreadable(name, `is not UTF-8 text, ${kinds}. If it is text, save it as UTF-8.`);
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
