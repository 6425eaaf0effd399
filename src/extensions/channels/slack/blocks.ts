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

const label = z.object({ text: z.string() });
/** The layout blocks that apps post, and that a person can forward. */
const layout = z.object({
  text: z.union([z.string(), label.transform((it) => it.text)]).optional(),
  alt_text: z.string().optional(),
  fields: z.array(label).default([]),
  elements: z.array(z.object({ text: z.string().optional().catch(undefined) })).default([]),
});

export const blocksSchema = z.array(z.looseObject({ type: z.string() })).default([]);
export type Blocks = z.infer<typeof blocksSchema>;

/**
 * A message's words, with what Slack leaves out of its `text`: tables, a line for each row, and layout blocks.
 * Rich text repeats `text`, so it is read only where there is none.
 */
export function withBlocks(text: string, blocks: Blocks): string {
  const shown = blocks.flatMap((block) => (block.type === "rich_text" && text ? [] : textOfBlock(block)));
  return [text, ...shown.filter((it) => it !== text)].filter(Boolean).join("\n\n");
}

function textOfBlock(block: Blocks[number]): string {
  if (block.type === "table")
    return table.safeParse(block).data?.rows.map(lineOf).join("\n") ?? "[A table that could not be read]";
  if (block.type === "rich_text") return textOf(cell.safeParse(block).data ?? {}).trim();
  const { text, alt_text, fields = [], elements = [] } = layout.safeParse(block).data ?? {};
  return plain([text, alt_text, ...[...fields, ...elements].map((it) => it.text)].filter(Boolean).join("\n"));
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

/** Undoes Slack's markup of links and its escapes. */
export function plain(text: string): string {
  return text
    .replace(/<((?:https?|mailto):[^|<>]+)(?:\|([^<>]*))?>/g, (_, href: string, label?: string) =>
      !label ? href : href.endsWith(label) ? label : `${label} (${href})`,
    )
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&");
}
