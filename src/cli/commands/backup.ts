import { existsSync } from "node:fs";
import { defineCommand, required, UsageError } from "../command.ts";
import { stateFolderOf } from "../connect.ts";

export default defineCommand({
  summary: "Copy a state folder into one file, also while its service runs",
  usage: "covey backup <file> [--state .covey] [--force]",
  options: { force: { type: "boolean", description: "Replace the file if it exists" } },
  mostArgs: 1,
  async run({ args, flags, print }) {
    const file = required(args[0], "the file to write");
    if (flags.url || flags.tenant) throw new UsageError("A backup is of a whole state folder. See covey export.");
    if (existsSync(file) && !flags.force) throw new Error(`${file} exists. --force replaces it.`);
    const { backUp } = await import("../backup/backup.ts");
    const { files, pausedMs, leftOut } = await backUp(stateFolderOf(flags), file);
    for (const path of leftOut) console.error(`Warning: ${JSON.stringify(path)} is no plain file, and was left out.`);
    const pause = pausedMs === undefined ? "" : ` The service paused for ${pausedMs} ms.`;
    print({ file, files, pausedMs }, `Wrote ${file}, with ${files} files.${pause}`);
  },
});
