import { Buffer, isUtf8 } from "node:buffer";
import type { Adapter, Attachment } from "../../api/adapter.ts";
import type { ContentPart } from "../../api/entries.ts";
import { readUpTo } from "../../net/body.ts";
import { messageOf } from "../../refusal.ts";
import { imageTypeOf } from "../../text/images.ts";
import { channelsLimits } from "./limits.ts";

const TEXT_TYPE = /^text\/|[/+](json|xml|yaml|x-yaml|toml|javascript|x-sh|sql)\b/;
const TEXT_NAME =
  /\.(txt|md|csv|tsv|log|json5?|jsonl|ya?ml|toml|ini|xml|diff|patch|[cm]?[jt]sx?|py|go|rs|rb|java|c|h|cpp|sh|sql)$/i;

/** What the model is shown of a message's attachments. One that cannot be read is named, with the reason. */
export async function readAttachments(adapter: Pick<Adapter, "download">, files: Attachment[]): Promise<ContentPart[]> {
  const parts: ContentPart[] = [];
  let room: number = channelsLimits.chatAttachmentsBytes;
  for (const [index, file] of files.entries()) {
    const title = `Attachment ${JSON.stringify(file.name)}${file.mediaType ? ` (${file.mediaType})` : ""}`;
    try {
      if (index >= channelsLimits.chatAttachments)
        throw new Error(`only the first ${channelsLimits.chatAttachments} are read`);
      const isImage = /^image\/(png|jpe?g|gif|webp)/.test(file.mediaType ?? "");
      if (!isImage && !TEXT_TYPE.test(file.mediaType ?? "") && !TEXT_NAME.test(file.name)) {
        throw new Error("it is neither an image nor text");
      }
      const maxBytes = Math.min(room, isImage ? channelsLimits.chatImageBytes : channelsLimits.chatTextFileBytes);
      const bytes = await download(adapter, file, maxBytes);
      room -= bytes.length;
      if (isImage) parts.push({ type: "text", text: `[${title}]` }, imagePart(bytes));
      else parts.push({ type: "text", text: `[${title}]\n${textOf(bytes)}\n[End of attachment]` });
    } catch (error) {
      parts.push({ type: "text", text: `[${title} is not shown: ${messageOf(error)}]` });
    }
  }
  return parts;
}

async function download(adapter: Pick<Adapter, "download">, file: Attachment, maxBytes: number): Promise<Uint8Array> {
  const tooLarge = new Error(`it is larger than ${maxBytes} bytes`);
  if ((file.bytes ?? 0) > maxBytes) throw tooLarge;
  const response = await adapter.download(file);
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(`its download was answered with ${response.status}`);
  }
  const { bytes, isCut } = await readUpTo(response, maxBytes);
  if (isCut) throw tooLarge;
  return bytes;
}

function textOf(bytes: Uint8Array): string {
  if (!isUtf8(bytes)) throw new Error("it is not UTF-8 text, and must be saved as that");
  return new TextDecoder().decode(bytes);
}

function imagePart(bytes: Uint8Array): ContentPart {
  const mediaType = imageTypeOf(bytes);
  if (!mediaType) throw new Error("it is not a PNG, JPEG, GIF or WebP image");
  return { type: "image", mediaType, base64: Buffer.from(bytes).toString("base64") };
}
