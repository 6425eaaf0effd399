export interface Page<Row> {
  data: Row[];
  next: string | null;
}

/** A list. `for await` gives its rows, and reads each page when it is needed. */
export class Pages<Row> implements AsyncIterable<Row> {
  readonly #read: (after?: string) => Promise<Page<Row>>;

  constructor(read: (after?: string) => Promise<Page<Row>>) {
    this.#read = read;
  }

  /** The first page alone. Pass its `next` as `after` for the one that follows. */
  page(): Promise<Page<Row>> {
    return this.#read();
  }

  async all(): Promise<Row[]> {
    const rows: Row[] = [];
    for await (const row of this) rows.push(row);
    return rows;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Row> {
    let after: string | undefined;
    do {
      const { data, next } = await this.#read(after);
      yield* data;
      after = next ?? undefined;
    } while (after !== undefined);
  }
}
