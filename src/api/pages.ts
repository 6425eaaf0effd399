import { z } from "zod";
import { limits } from "../limits/index.ts";

export interface Page<T> {
  data: T[];
  next: string | null;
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

export const pagingQuery = z.object({
  after: z.string().max(2048).optional().describe("The `next` of the page before"),
  limit: z.coerce.number().int().min(1).max(limits.pageRows).default(100),
});

export function pageOf<Row extends z.ZodType>(row: Row) {
  return z.object({ data: z.array(row), next: z.string().nullable() });
}
export type Paging = z.infer<typeof pagingQuery>;
