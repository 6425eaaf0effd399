import { type Piece, Sanitiser } from "./sanitise.ts";

const SILENT = ["NO_REPLY", "no_reply", "ANNOUNCE_SKIP"];
const TOKENS = [...SILENT, "REPLY_SKIP"];
const ANY = TOKENS.join("|");

/**
 * A token with the quotes or emphasis around it and its full stop. One inside a longer name, an address or a path
 * is no token, but models do run one into the next token or sentence.
 */
const TOKEN = new RegExp(`^([*_\`"']{0,3})(?:${ANY})[.!]?\\1(?:[.!:,]?(?![\\w@/=-])|[.!:,]?(?=[A-Z][a-z]|${ANY}))`);
const JOINS_NAME = /[\w/@$-]/;
const WRAPPING = /^[*_`"']{0,3}/;

/** A token after one of these on its line, or before a word in lower case, is part of a sentence. */
const OPEN_SENTENCE = /[\p{L},:;([{=|\u2013\u2014-]/u;
const SENTENCE_GOES_ON = /^ +(?!no_reply)[\p{Ll}\p{Lo}]/u;

/** Enough for a wrapped token and the one after it. */
const WINDOW_CHARS = 40;

/** Some models answer with the token as JSON, such as `{"action":"NO_REPLY"}`, with or without a fence or a reason. */
const JSON_TOKEN = new RegExp(
  String.raw`^(?:\x60{3}(?:json)?\s*)?\{\s*"(?:action|type|reply|response|answer|text|message|content)"\s*:\s*"(?:${ANY})"` +
    String.raw`\s*(?:,\s*"reason"\s*:\s*"(?:[^"\\]|\\.)*"\s*)?\}(?:\s*\x60{3})?$`,
);
const MAY_BE_JSON = /^(?:`{1,3}[a-z]{0,4}\s*$|(?:```(?:json)?\s*)?\{)/;
const JSON_TOKEN_CHARS = 300;

/** Whether a reply asks that nothing be posted. */
export function isSilent(text: string): boolean {
  return SILENT.some((token) => text.includes(token)) && !visibleText(text);
}

/**
 * Instructions written for OpenClaw have models say this outside a heartbeat too. A chat is spared it, but it is no
 * control token: a program gets it as any other text.
 */
export function isStrayHeartbeatOk(text: string): boolean {
  return /^[*_`]{0,3}HEARTBEAT_OK[*_`.!]{0,4}$/.test(text);
}

/**
 * What a person may see of assistant text: sanitised, trimmed and without control tokens. A token in a sentence or in
 * fenced code is only a word, and is kept.
 */
export function visibleText(text: string): string {
  const stream = new VisibleStream();
  return stream.push(text) + stream.end();
}

/** `visibleText` for streamed text. It holds back only what may yet turn out to be hidden. */
export class VisibleStream {
  readonly #sanitiser = new Sanitiser();
  #unread = "";
  /** The last character shown. */
  #previous = "";
  /** White space waits for the next thing to show, so that none leads or trails. */
  #gap = "";
  #gapBeforeToken = "";
  /** All the text so far, for as long as it may be a token written as JSON. */
  #opening: string | undefined = "";

  push(delta: string): string {
    return this.#holdJson(this.#read(this.#sanitiser.push(delta)), false);
  }

  end(): string {
    return this.#holdJson(this.#read(this.#sanitiser.end()) + this.#filter("", true), true);
  }

  #holdJson(shown: string, last: boolean): string {
    if (this.#opening === undefined) return shown;
    const text = this.#opening + shown;
    const isHeld = !text || (text.length <= JSON_TOKEN_CHARS && (last ? JSON_TOKEN : MAY_BE_JSON).test(text));
    this.#opening = isHeld ? text : undefined;
    return isHeld ? "" : text;
  }

  #read(pieces: Piece[]): string {
    return pieces
      .map(({ text, fenced }) => (fenced ? this.#filter("", true) + this.#showCode(text) : this.#filter(text, false)))
      .join("");
  }

  #showCode(text: string): string {
    const code = text.trimEnd();
    const shown = code && this.#show(code);
    this.#gap += text.slice(code.length);
    return shown;
  }

  /** Whether the model speaks of the token, and does not use it. */
  #isMentioned(token: string, after: string): boolean {
    if (OPEN_SENTENCE.test(this.#previous) && !this.#oneGap().includes("\n")) return true;
    if (SENTENCE_GOES_ON.test(after) && !/[.!:]/.test(token)) return true;
    // In lower case it is an ordinary name too, so it counts only at the start of the text or the end of a line.
    return token.includes("no_reply") && this.#previous !== "" && /^[^\r\n]/.test(after);
  }

  #filter(added: string, last: boolean): string {
    const text = this.#unread + added;
    let shown = "";
    let at = 0;
    while (at < text.length) {
      const window = text.slice(at, at + WINDOW_CHARS);
      const startsWord = Boolean(this.#gap || this.#gapBeforeToken) || !JOINS_NAME.test(this.#previous);
      if (startsWord && !last && window.length < WINDOW_CHARS && mayBeToken(window)) break;
      const token = startsWord ? TOKEN.exec(window)?.[0] : undefined;
      const piece = token ?? /^(?:\s+|[A-Za-z0-9]+)/.exec(window)?.[0] ?? window.charAt(0);
      at += piece.length;
      if (token && !this.#isMentioned(token, window.slice(token.length))) this.#dropToken();
      else if (piece.trim()) shown += this.#show(piece);
      else this.#gap += piece;
    }
    this.#unread = text.slice(at);
    return shown;
  }

  #dropToken(): void {
    this.#gapBeforeToken = this.#oneGap();
    this.#gap = "";
  }

  #show(piece: string): string {
    const gap = this.#previous ? this.#oneGap() : "";
    this.#gap = this.#gapBeforeToken = "";
    this.#previous = piece.slice(-1);
    return gap + piece;
  }

  /** Of the white space on the two sides of a token one side is kept: the later, if it ends the line. */
  #oneGap(): string {
    return this.#gap.includes("\n") ? this.#gap : this.#gapBeforeToken || this.#gap;
  }
}

function mayBeToken(window: string): boolean {
  const word = window.replace(WRAPPING, "");
  return TOKENS.some((token) => token.startsWith(word) || (word.startsWith(token) && !word.includes("\n")));
}
