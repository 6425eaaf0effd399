import { parseJson } from "./chat-chunks.ts";

/** Two pieces can start alike by chance, as in `{"a":` and `{"a":1}}`. This many in a row do not. */
const GROWING_PIECES = 3;

/** The arguments of one tool call, as they stream in. Some servers send all of them so far in each piece. */
export class StreamedArguments {
  #text = "";
  /** The latest piece, for as long as each has started with the one before it. */
  #snapshot: string | undefined = "";
  #growths = 0;
  #scan = { depth: 0, hasBegun: false, inString: false, escaped: false };

  get isOpen(): boolean {
    return this.#scan.depth > 0;
  }

  get isClosed(): boolean {
    return this.#scan.hasBegun && !this.isOpen;
  }

  /** Returns what is new in the piece. */
  append(piece: string): string {
    if (!piece) return "";
    const before = this.#snapshot;
    const rest = before !== undefined && piece.startsWith(before) ? piece.slice(before.length) : undefined;
    this.#snapshot = rest === undefined ? undefined : piece;
    if (rest) this.#growths++;
    const replaces = rest !== undefined && this.#growths >= GROWING_PIECES;
    if (replaces) this.#scan = { depth: 0, hasBegun: false, inString: false, escaped: false };
    this.#text = replaces ? piece : this.#text + piece;
    for (const char of piece) this.#read(char);
    return replaces ? rest : piece;
  }

  text(): string {
    const value = parseJson(this.#text);
    if (value === null) return "";
    if (typeof value === "string" && value.startsWith("{")) return value;
    return value === undefined && this.#snapshot && parseJson(this.#snapshot) ? this.#snapshot : this.#text;
  }

  /** Parsing the arguments after each piece would take quadratic time, so their braces are counted. */
  #read(char: string): void {
    const scan = this.#scan;
    if (scan.escaped) scan.escaped = false;
    else if (char === '"') scan.inString = !scan.inString;
    else if (scan.inString) scan.escaped = char === "\\";
    else if (char === "{") scan.depth++;
    else if (char === "}") scan.depth--;
    scan.hasBegun ||= this.isOpen;
  }
}
