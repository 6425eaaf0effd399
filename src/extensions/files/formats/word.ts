import { Buffer } from "node:buffer";
import mammoth from "mammoth";
import { htmlToMarkdown } from "mdream";

/** Markdown keeps the headings, lists, tables and links. */
export async function textOf(arrayBuffer: ArrayBuffer): Promise<string> {
  // Its build for Node reads `buffer`, and that for Workers `arrayBuffer`.
  const input = { arrayBuffer, buffer: Buffer.from(arrayBuffer) };
  const convertImage = mammoth.images.imgElement(async () => ({ src: "picture-not-shown" }));
  const { value } = await mammoth.convertToHtml(input, { convertImage });
  return htmlToMarkdown(value).trim();
}
