import { createWriteStream, existsSync, renameSync, rmSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { defineCommand } from "../command.ts";

const END = '{"type":"end"}\n';

/** The HTTP status is sent before any failure can show, so only the last line proves that the export is complete. */
async function* complete(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let tail = Buffer.alloc(0);
  for await (const piece of pieces) {
    tail = Buffer.concat([tail, piece.subarray(-END.length)]).subarray(-END.length);
    yield piece;
  }
  if (tail.toString() !== END) throw new Error("The export broke off before its end. Run it again.");
}

export default defineCommand({
  summary: "Download the whole tenant, without its keys and its secrets' values",
  usage: "covey export [file] [--force]      (to standard output unless a file is named)",
  options: { force: { type: "boolean", description: "Replace the file if it exists" } },
  mostArgs: 1,
  async run({ args: [file], flags, client, print }) {
    if (file && existsSync(file) && !flags.force) throw new Error(`${file} exists. --force replaces it.`);
    const { body } = await client().fetch("/v1/export");
    const pieces = complete(body as ReadableStream<Uint8Array>);
    if (!file) return pipeline(pieces, process.stdout, { end: false });
    const draft = `${file}.${process.pid}.partial`;
    try {
      await pipeline(pieces, createWriteStream(draft, { mode: 0o600 }));
      renameSync(draft, file);
    } finally {
      rmSync(draft, { force: true });
    }
    print({ file }, `Wrote ${file}.`);
  },
});
