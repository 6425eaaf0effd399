import { type Block, plainText, type Span } from "./blocks.ts";

/** How one service spells formatting. All but `text`, `code` and `codeBlock` get text that is already rendered. */
export interface Style {
  text(raw: string): string;
  code(raw: string): string;
  codeBlock(raw: string, language?: string): string;
  link(inner: string, href: string, bare: boolean): string;
  bold(inner: string): string;
  italic(inner: string): string;
  strike(inner: string): string;
  quote(inner: string): string;
}

/** From the outermost to the innermost. */
const FORMATS = ["bold", "italic", "strike", "href", "code"] as const;

export function renderBlock(block: Block, style: Style): string {
  if (block.kind === "code") return style.codeBlock(plainText(block.spans), block.language);
  const inner = renderSpans(block.spans, style, 0);
  return block.kind === "quote" ? style.quote(inner) : inner;
}

function renderSpans(spans: Span[], style: Style, depth: number): string {
  const format = FORMATS[depth];
  if (!format) return style.text(plainText(spans));
  return runsOf(spans, format)
    .map((run) => {
      const value = run[0]?.[format];
      if (value && format === "code") return style.code(plainText(run));
      const inner = renderSpans(run, style, depth + 1);
      if (typeof value === "string") return style.link(inner, value, plainText(run) === value);
      return value && format !== "href" ? style[format](inner) : inner;
    })
    .join("");
}

function runsOf(spans: Span[], format: (typeof FORMATS)[number]): Span[][] {
  const runs: Span[][] = [];
  for (const span of spans) {
    const last = runs.at(-1);
    if (last && last[0]?.[format] === span[format]) last.push(span);
    else runs.push([span]);
  }
  return runs;
}

export const ZERO_WIDTH_SPACE = "\u200b";

/** A marker such as `*` counts only if it touches the text and closes on the same line. */
export function markedWith(marker: string): (inner: string) => string {
  return (inner) => inner.replace(/\S(?:.*\S)?/g, (line) => marker + line + marker);
}

export function quoteLines(inner: string): string {
  return `> ${inner.replaceAll("\n", "\n> ")}`;
}

/** Chats have no longer fence than three backticks, so backticks inside are kept apart. */
export function fenced(code: string, language = ""): string {
  return `\`\`\`${language}\n${code.replace(/`(?=``)/g, `\`${ZERO_WIDTH_SPACE}`)}\n\`\`\``;
}

export function escapeAngles(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Markdown again, in the part of it that Discord and most other chats read alike. */
export const commonStyle: Style = {
  text: (raw) => raw.replace(/[\\*_~`|[\]<]|^[#>-]/gm, "\\$&"),
  code: (raw) => (raw.includes("`") ? `\`\` ${raw.replace(/`(?=`)/g, `\`${ZERO_WIDTH_SPACE}`)} \`\`` : `\`${raw}\``),
  codeBlock: fenced,
  link: (inner, href, bare) => (bare ? `<${href}>` : `[${inner}](<${href}>)`),
  bold: markedWith("**"),
  italic: markedWith("*"),
  strike: markedWith("~~"),
  quote: quoteLines,
};
