import { type Block, parseBlocks, plainText, type Span, spellOutLinks } from "./blocks.ts";
import { renderBlock, type Style } from "./style.ts";

type Fits = (message: string) => boolean;

/**
 * Renders Markdown as messages of at most `limit` characters, markup included. A paragraph or a code block
 * that fits in one message is never cut. One that does not is cut at a line, else a word, and opened again.
 * `accepts` is a service's further limit on one message.
 */
export function renderMessages(markdown: string, style: Style, limit: number, accepts: Fits = () => true): string[] {
  const fits: Fits = (message) => message.length <= limit && accepts(message);
  const messages: string[] = [];
  for (const block of parseBlocks(markdown.toWellFormed())) {
    // An address may take half of a message.
    const spans = spellOutLinks(block.spans, (href) => !fits(style.link("", href, false).repeat(2)));
    for (const [index, piece] of piecesOf({ ...block, spans }, style, limit, fits).entries()) {
      const joined = messages.at(-1)?.concat(block.tight ? "\n" : "\n\n", piece);
      if (index === 0 && joined && fits(joined)) messages[messages.length - 1] = joined;
      else messages.push(piece);
    }
  }
  return messages;
}

function piecesOf(block: Block, style: Style, limit: number, fits: Fits): string[] {
  const text = plainText(block.spans);
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    const window = sliceSpans(block.spans, start, start + limit);
    const render = (length: number) => renderBlock({ ...block, spans: sliceSpans(window, 0, length) }, style);
    // It reaches one character past the limit, which tells whether a cut there would split a grapheme.
    const rest = text.slice(start, start + limit + 2);
    const most = longestFit(Math.min(rest.length, limit), (length) => fits(render(length)));
    const { length, skip } = most === rest.length ? { length: most, skip: 0 } : cutBefore(rest, most, block);
    if (rest.slice(0, length).trim()) pieces.push(render(length));
    start += length + skip;
  }
  return pieces;
}

function longestFit(max: number, fits: (length: number) => boolean): number {
  if (fits(max)) return max;
  let [low, high] = [1, max];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}

/** Where to end a piece of at most `most` characters, and how much white space to leave out there. */
function cutBefore(text: string, most: number, block: Block): { length: number; skip: number } {
  const line = text.lastIndexOf("\n", most);
  if (line > (block.kind === "code" ? 0 : most / 2)) return { length: line, skip: 1 };
  const word = text.lastIndexOf(" ", most);
  if (word > most / 2) return { length: word, skip: 1 };
  const straddling = new Intl.Segmenter().segment(text).containing(most)?.index;
  const halvesPair = (text.codePointAt(most - 1) ?? 0) > 0xffff;
  return { length: straddling || (halvesPair ? most - 1 : most) || 2, skip: 0 };
}

function sliceSpans(spans: Span[], start: number, end: number): Span[] {
  const slice: Span[] = [];
  let offset = 0;
  for (const span of spans) {
    if (offset >= end) break;
    const text = span.text.slice(Math.max(0, start - offset), end - offset);
    if (text) slice.push({ ...span, text });
    offset += span.text.length;
  }
  return slice;
}
