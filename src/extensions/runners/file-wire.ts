import { z } from "zod";

/** The files and folders of one request. */
export const BATCH_ENTRIES = 500;

/** The stamp of every folder. A file's stamp changes whenever the file does. */
export const FOLDER = "folder";

export interface Listed {
  path: string;
  stamp: string;
  sizeBytes: number;
  isExecutable: boolean;
}

/** `entries` is left out if the runner has this `digest` already. */
export interface Listing {
  digest: string;
  entries?: Listed[];
}

export const changesSchema = z
  .array(
    z.object({
      path: z.string(),
      kind: z.enum(["file", "folder", "gone"]),
      /** The stamp of what the runner had there before. */
      base: z.string().optional(),
      sizeBytes: z.int().min(0),
      isExecutable: z.boolean(),
    }),
  )
  .max(BATCH_ENTRIES);
export type Change = z.infer<typeof changesSchema>[number];

export type Outcome =
  | { status: "stored"; stamp: string }
  /** Someone else has changed it, and theirs stands. */
  | { status: "conflict"; savedAs?: string; isReadOnly?: true }
  | { status: "refused"; reason: string };

export type WithBytes<Entry> = Entry & { bytes: Uint8Array };

/** Several files as one body: the length of a JSON list of their entries, that list, and then each one's bytes. */
export function packFiles(files: WithBytes<{ sizeBytes: number }>[]): Uint8Array<ArrayBuffer> {
  const list = new TextEncoder().encode(JSON.stringify(files.map(({ bytes: _, ...entry }) => entry)));
  const body = new Uint8Array(files.reduce((sum, { bytes }) => sum + bytes.length, 4 + list.length));
  new DataView(body.buffer).setUint32(0, list.length);
  let offset = 4;
  for (const bytes of [list, ...files.map((file) => file.bytes)]) {
    body.set(bytes, offset);
    offset += bytes.length;
  }
  return body;
}

export function unpackFiles<Entry extends { sizeBytes: number }>(
  body: Uint8Array,
  check: (list: unknown) => Entry[],
): WithBytes<Entry>[] {
  let offset = 0;
  const take = (length: number): Uint8Array => {
    offset += length;
    if (offset > body.length) throw new Error("The body is shorter than its list says.");
    return body.subarray(offset - length, offset);
  };
  const list = take(new DataView(body.buffer, take(4).byteOffset).getUint32(0));
  return check(JSON.parse(new TextDecoder().decode(list))).map((entry) => ({ ...entry, bytes: take(entry.sizeBytes) }));
}
