import { decodeHTMLStrict } from "entities/decode";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChild } from "preact";
import { useMemo } from "preact/hooks";
import { Wide } from "./widgets.tsx";

// Markdown becomes elements, and never HTML. No image is loaded, and HTML in it stays text.

/** The lexer takes quadratic time on some text, so a longer answer is shown as it was written. */
const MOST_CHARS = 50_000;
/** So is one that is nested more deeply than this. */
const MOST_DEPTH = 50;

function addressIn(href: string): string | undefined {
  const url = URL.parse(href);
  return url && ["http:", "https:", "mailto:"].includes(url.protocol) ? url.href : undefined;
}

/** A link always shows where it leads, since its words may claim something else. */
function link(token: Tokens.Link | Tokens.Image): ComponentChild {
  const isBare = !/^!?\[/.test(token.raw);
  const href = addressIn(isBare ? token.href : decodeHTMLStrict(token.href));
  if (!href) return token.raw;
  const anchor = (text: string) => (
    <a href={href} target="_blank" rel="noopener noreferrer">
      {text}
    </a>
  );
  if (isBare) return anchor(/^[ -~]*$/.test(token.text) ? token.text : href);
  return [token.type === "image" && "Image: ", nodesOf(token.tokens), " (", anchor(href), ")"];
}

function table({ header, rows }: Tokens.Table): ComponentChild {
  const cell =
    (Cell: "th" | "td") =>
    ({ tokens, align }: Tokens.TableCell) => <Cell style={{ textAlign: align }}>{nodesOf(tokens)}</Cell>;
  return (
    <Wide>
      <table>
        <thead>
          <tr>{header.map(cell("th"))}</tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>{row.map(cell("td"))}</tr>
          ))}
        </tbody>
      </table>
    </Wide>
  );
}

function nodeOf(token: MarkedToken): ComponentChild {
  const inner = () => nodesOf("tokens" in token ? token.tokens : []);
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{inner()}</p>;
    case "heading":
      return <p class="heading">{inner()}</p>;
    case "blockquote":
      return <blockquote>{inner()}</blockquote>;
    case "list":
      return token.ordered ? (
        <ol start={Number(token.start)}>{nodesOf(token.items)}</ol>
      ) : (
        <ul>{nodesOf(token.items)}</ul>
      );
    case "list_item":
      return <li>{inner()}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "code":
      return <pre>{token.text}</pre>;
    case "table":
      return table(token);
    case "hr":
      return <hr />;
    case "br":
      return <br />;
    case "strong":
      return <strong>{inner()}</strong>;
    case "em":
      return <em>{inner()}</em>;
    case "del":
      return token.raw.startsWith("~~") ? <del>{inner()}</del> : ["~", inner(), "~"];
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
    case "image":
      return link(token);
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? inner() : decodeHTMLStrict(token.raw);
    default:
      return token.type === "html" && token.block ? <p>{token.raw.trimEnd()}</p> : token.raw;
  }
}

const nodesOf = (tokens: Token[] = []): ComponentChild[] => (tokens as MarkedToken[]).map(nodeOf);

function depthOf(tokens: Token[] = []): number {
  const below = (token: Tokens.Generic): number => depthOf(token.items ?? token.tokens);
  return tokens.reduce((most, token) => Math.max(most, 1 + below(token)), 0);
}

function blocksOf(text: string): ComponentChild {
  try {
    const tokens = text.length <= MOST_CHARS && Lexer.lex(text);
    if (tokens && depthOf(tokens) <= MOST_DEPTH) return nodesOf(tokens);
  } catch {
    // The lexer has run out of stack.
  }
  return <p>{text}</p>;
}

export function Prose({ text }: { text: string }) {
  return useMemo(() => <div class="reply">{blocksOf(text)}</div>, [text]);
}
