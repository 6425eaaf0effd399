import { extractFormFields, extractText, getDocumentProxy } from "unpdf";
import { unreadable } from "../unreadable.ts";

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

const NO_TEXT = "(This page has no text. It may be a picture or a scan.)";

const LOST_TEXT =
  "(Some text of this PDF is missing: it is in a Chinese, Japanese or Korean font that could not be read.)";

/** PDF.js ships its character maps apart, and drops the text that needs one without a word. `onLoss` tells of that. */
async function openPdf(name: string, bytes: Uint8Array, onLoss: () => void): Promise<Pdf> {
  class BinaryDataFactory {
    fetch({ kind }: { kind: string }): never {
      if (kind === "cMapUrl") onLoss();
      throw new Error("Not available");
    }
  }
  try {
    // PDF.js takes the buffer away, so it gets a copy.
    return await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0, BinaryDataFactory });
  } catch (error) {
    if ((error as Error).name !== "PasswordException") throw error;
    throw unreadable(name, "is encrypted. Save a copy without the password.");
  }
}

/** What was typed into a form is not part of its pages' text. */
async function formValues(pdf: Pdf): Promise<string[]> {
  const filled = (await extractFormFields(pdf)).filter(({ value }) => value);
  return filled.length > 0
    ? [["[Form fields]", ...filled.map(({ name, value }) => `${name}: ${value}`)].join("\n")]
    : [];
}

/** The text under a heading for each page. It is empty if no page has any. */
export async function read(name: string, bytes: Uint8Array): Promise<{ text: string; pages: number }> {
  let hasLostText = false;
  const pdf = await openPdf(name, bytes, () => {
    hasLostText = true;
  });
  try {
    const texts = (await extractText(pdf)).text.map((text) => text.trim());
    const pages = texts.map((text, index) => `[Page ${index + 1}]\n${text || NO_TEXT}`);
    const sections = [...(hasLostText ? [LOST_TEXT] : []), ...pages, ...(await formValues(pdf))];
    return { text: texts.some(Boolean) ? sections.join("\n\n") : "", pages: pdf.numPages };
  } finally {
    await pdf.loadingTask.destroy();
  }
}
