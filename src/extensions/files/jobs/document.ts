import { messageOf, Refusal } from "../../../refusal.ts";
import { assertTextFits, unreadable } from "../unreadable.ts";

interface Document {
  name: string;
  bytes: Uint8Array;
  container: "pdf" | "zip";
}

/** The text of a document. Each format's library is loaded only for a file of that format. */
export default async function extractText({
  name,
  bytes,
  container,
}: Document): Promise<{ text: string; pages?: number }> {
  const { read } = await (container === "pdf" ? import("../formats/pdf.ts") : import("../formats/office.ts"));
  try {
    const reading = await read(name, bytes);
    assertTextFits(name, reading.text.length);
    return reading;
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw unreadable(name, `is damaged or incomplete, and cannot be read: ${messageOf(error).slice(0, 200)}`);
  }
}
