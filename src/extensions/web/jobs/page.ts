import { Buffer } from "node:buffer";
import { asText } from "../../../objects/workspace/text.ts";
import { Refusal } from "../../../refusal.ts";
import { webLimits } from "../limits.ts";

interface Page {
  bytes: Uint8Array;
  contentType: string;
  url: string;
  format: "markdown" | "text";
  /** Whether to leave out navigation, footers and the like. */
  mainOnly: boolean;
}

const TEXT_TYPE = /^text\/|[/+](json|xml|yaml|javascript|x-ndjson)$/;
const CHARSET = /charset\s*=\s*["']?([\w.:-]+)/i;
const XML_TYPE = /[/+]xml$/;
const BOM_BYTES = 3;

/** The readable text of a response's body. */
export default async function extractText(page: Page): Promise<{ text: string; title?: string | undefined }> {
  const { bytes, contentType } = page;
  const type = contentType.split(";", 1)[0]?.trim().toLowerCase() ?? "";
  const head = String.fromCharCode(...bytes.subarray(0, 1024));
  const isHtml = type ? /^(text\/html|application\/xhtml\+xml)$/.test(type) : /^\s*<(!doctype html|html)/i.test(head);
  // Servers give many text files a type such as application/octet-stream.
  if (!TEXT_TYPE.test(type) && (type === "application/pdf" || asText(bytes) === undefined)) {
    const message = `The address serves ${type.slice(0, 100)}, and web_fetch reads only text and HTML.`;
    throw new Refusal(415, "not_text", message);
  }
  const { decodeBuffer } = await import("encoding-sniffer");
  const text = decodeBuffer(Buffer.from(bytes), {
    transportLayerEncodingLabel: CHARSET.exec(contentType)?.[1],
    defaultEncoding: "utf-8",
    // Only markup declares its encoding. Any other text may quote a declaration, so only its byte order mark counts.
    ...(!isHtml && !XML_TYPE.test(type) && { maxBytes: BOM_BYTES }),
  });
  return isHtml ? convertHtml(flattened(text), page) : { text };
}

/** Each level of a list or a quotation indents all the lines inside it, so the deepest ones lose their tags. */
function flattened(html: string): string {
  const open: string[] = [];
  let dropped = 0;
  return html.replace(/<(\/?)(ul|ol|li|blockquote)(?![\w-])[^<>]*>/gi, (tag, closes, written) => {
    const name = written.toLowerCase();
    if (dropped > 0 || (!closes && open.length >= 2 * webLimits.pageDepth)) {
      if (name !== "li") dropped += closes ? -1 : 1;
      return " ";
    }
    // An item ends at the next one, or with its list.
    const ended = closes ? open.lastIndexOf(name) : name === "li" && open.at(-1) === "li" ? open.length - 1 : -1;
    if (ended >= 0) open.length = ended;
    if (!closes) open.push(name);
    return tag;
  });
}

async function convertHtml(
  html: string,
  { url, format, mainOnly }: Page,
): Promise<{ text: string; title: string | undefined }> {
  const { htmlToMarkdown } = await import("mdream");
  let title: string | undefined;
  const convert = (exclude: string[]): string =>
    htmlToMarkdown(html, {
      origin: url,
      format,
      filter: { exclude },
      extraction: {
        title: (element) => {
          title ??= element.textContent.trim().slice(0, 256);
        },
      },
    }).trim();
  const main = mainOnly ? convert(["title", "nav", "aside", "footer", "iframe", "select", "button", "dialog"]) : "";
  const text = main || convert(["title"]);
  return { text, title };
}
