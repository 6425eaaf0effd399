import { lexer, type MarkedToken, type Token, type Tokens } from "marked";

interface Format {
  href?: string;
  bold?: true;
  italic?: true;
  strike?: true;
  code?: true;
}

export interface Span extends Format {
  text: string;
}

/** Markdown made flat, so that a cut at any character leaves two well-formed halves. */
export interface Block {
  kind: "text" | "quote" | "code";
  spans: Span[];
  language?: string;
  /** It follows the block before it with no empty line, as the items of a list do. */
  tight?: boolean;
}

/** Other schemes are commands to a chat client: `tg://user` and `<!channel|…>` are mentions. */
const SAFE_LINK = /^(https?:\/\/|mailto:)[^\s<>|]+$/i;

export function parseBlocks(markdown: string): Block[] {
  try {
    return blocksOf(lexer(markdown), "");
  } catch (error) {
    // The lexer recurses, and thousands of nested quotes exhaust the stack.
    if (error instanceof RangeError) return [{ kind: "text", spans: [{ text: markdown }] }];
    throw error;
  }
}

export function plainText(spans: Span[]): string {
  return spans.map((span) => span.text).join("");
}

function blocksOf(tokens: Token[], indent: string): Block[] {
  return (tokens as MarkedToken[]).flatMap((token): Block[] => {
    switch (token.type) {
      case "space":
      case "checkbox":
        return [];
      case "code":
        return [{ kind: "code", spans: [{ text: token.text }], language: token.lang?.match(/^[\w+#.-]{1,20}/)?.[0] }];
      case "table":
        return [{ kind: "code", spans: [{ text: tableText(token) }] }];
      case "blockquote":
        return blocksOf(token.tokens, indent).map((it) => (it.kind === "text" ? { ...it, kind: "quote" } : it));
      case "list":
        return token.items.flatMap((item, index) => itemBlocks(token, item, index, indent));
      case "heading":
        return [{ kind: "text", spans: spansOf(token.tokens, { bold: true }) }];
      case "hr":
        return [{ kind: "text", spans: [{ text: "———" }] }];
      case "paragraph":
      case "text":
        return [{ kind: "text", spans: token.tokens ? spansOf(token.tokens, {}) : [{ text: token.text }] }];
      default:
        return [{ kind: "text", spans: [{ text: token.raw.trimEnd() }] }];
    }
  });
}

function itemBlocks(list: Tokens.List, item: Tokens.ListItem, index: number, indent: string): Block[] {
  const bullet = list.ordered ? `${Number(list.start) + index}. ` : "• ";
  const box = item.task ? (item.checked ? "☑ " : "☐ ") : "";
  const blocks = blocksOf(item.tokens, `${indent}   `).map((block) => ({ ...block, tight: true }));
  const first = blocks[0]?.kind === "text" ? blocks.shift() : undefined;
  const spans = [{ text: indent + bullet + box }, ...(first?.spans ?? [])];
  return [{ kind: "text", spans, tight: index > 0 }, ...blocks];
}

function spansOf(tokens: Token[], format: Format): Span[] {
  return (tokens as MarkedToken[]).flatMap((token): Span[] => {
    switch (token.type) {
      case "strong":
        return spansOf(token.tokens, { ...format, bold: true });
      case "em":
        return spansOf(token.tokens, { ...format, italic: true });
      case "del":
        // "~5 to ~9" is about numbers.
        return token.raw.startsWith("~~")
          ? spansOf(token.tokens, { ...format, strike: true })
          : [{ ...format, text: "~" }, ...spansOf(token.tokens, format), { ...format, text: "~" }];
      case "codespan":
        return [{ text: token.text, code: true, href: format.href }];
      case "link":
      case "image":
        return linkSpans(token, format);
      case "br":
        return [{ text: "\n" }];
      case "checkbox":
        return [];
      case "text":
      case "escape":
        return [{ ...format, text: token.text }];
      default:
        return [{ ...format, text: token.raw }];
    }
  });
}

function linkSpans(link: Tokens.Link | Tokens.Image, format: Format): Span[] {
  const { href, text, tokens } = link;
  if (SAFE_LINK.test(href)) {
    return text && text !== href ? spansOf(tokens, { ...format, href }) : [{ ...format, href, text: href }];
  }
  return [...spansOf(tokens, format), ...(href && href !== text ? [{ ...format, text: ` (${href})` }] : [])];
}

/** The spans with each link's address written out, for a place that cannot hold a link. */
export function spellOutLinks(spans: Span[], when: (href: string) => boolean = () => true): Span[] {
  return spans.flatMap((span, index) => {
    if (span.href === undefined || !when(span.href)) return [span];
    const address = span.href !== span.text && span.href !== spans[index + 1]?.href;
    return [{ ...span, href: undefined }, ...(address ? [{ text: ` (${span.href})` }] : [])];
  });
}

/** One long cell would pad every other row to its length. */
const MAX_COLUMN_WIDTH = 40;

/** No chat has tables, so they become columns in a fixed font. */
function tableText(table: Tokens.Table): string {
  const rows = [table.header, ...table.rows].map((row) =>
    row.map((cell) => plainText(spellOutLinks(spansOf(cell.tokens, {})))),
  );
  const widths = table.header.map((_, column) =>
    rows.reduce((width, row) => Math.min(MAX_COLUMN_WIDTH, Math.max(width, row[column]?.length ?? 0)), 1),
  );
  const rule = widths.map((width) => "-".repeat(width));
  const line = (row: string[]) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ");
  return rows
    .toSpliced(1, 0, rule)
    .map((row) => line(row).trimEnd())
    .join("\n");
}
