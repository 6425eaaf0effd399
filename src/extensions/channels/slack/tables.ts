import { z } from "zod";

/** Every kind of rich text has one of these. */
const piece = z.object({
  text: z.string().optional(),
  value: z.union([z.number(), z.string()]).optional(),
  url: z.string().optional(),
  name: z.string().optional(),
  user_id: z.string().optional(),
  channel_id: z.string().optional(),
  fallback: z.string().optional(),
});
const section = piece.extend({ elements: z.array(piece).optional() });
/** A paragraph holds pieces, and a list holds sections of them. */
const cell = piece.extend({ elements: z.array(piece.extend({ elements: z.array(section).optional() })).optional() });
const table = z.object({ rows: z.array(z.array(cell.nullable())) });

type RichText = z.infer<typeof piece> & { elements?: RichText[] };

export const blocksSchema = z.array(z.looseObject({ type: z.string() })).default([]);

/** The tables among a message's blocks, a line for each row. Slack leaves them out of the message's text. */
export function tablesIn(blocks: z.infer<typeof blocksSchema>): string[] {
  return blocks
    .filter((block) => block.type === "table")
    .map((block) => table.safeParse(block).data?.rows.map(lineOf).join("\n") ?? "[A table that could not be read]");
}

function lineOf(row: (RichText | null)[]): string {
  const texts = row.map((it) => (it ? textOf(it).replace(/\s+/g, " ").replaceAll("|", "\\|").trim() : ""));
  return `| ${texts.join(" | ")} |`;
}

function textOf({ elements, text, value, url, name, user_id, channel_id, fallback }: RichText): string {
  if (elements) return elements.map((it) => (it.elements ? `${textOf(it)}\n` : textOf(it))).join("");
  if (url) return text && text !== url ? `${text} (${url})` : url;
  if (user_id) return `<@${user_id}>`;
  if (channel_id) return `<#${channel_id}>`;
  return text ?? (name ? `:${name}:` : String(value ?? fallback ?? ""));
}
