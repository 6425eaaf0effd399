/** Reads the text of a script in one of the small languages. */
export class Scanner {
  at = 0;
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  get rest(): string {
    return this.#text.slice(this.at);
  }

  get isAtEnd(): boolean {
    return this.at >= this.#text.length;
  }

  /** `token` must be sticky. */
  peek(token: RegExp): string | undefined {
    token.lastIndex = this.at;
    return token.exec(this.#text)?.[0];
  }

  take(token: RegExp): string | undefined {
    const found = this.peek(token);
    this.at += found?.length ?? 0;
    return found;
  }
}
