export interface Page<T> {
  data: T[];
  next: string | null;
}

export interface Paging {
  after?: string;
  limit: number;
}

/** Every row of a list. A page may be shorter than was asked for, so only its `next` tells whether more follow. */
export async function* allOf<Row>(read: (after: string | undefined) => Promise<Page<Row>>): AsyncGenerator<Row> {
  let after: string | undefined;
  do {
    const page = await read(after);
    yield* page.data;
    after = page.next ?? undefined;
  } while (after !== undefined);
}
