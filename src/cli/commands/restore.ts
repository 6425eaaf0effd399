import { defineCommand, required, UsageError } from "../command.ts";
import { stateFolderOf } from "../connect.ts";

export default defineCommand({
  summary: "Make a state folder from a backup",
  usage: "covey restore <file> [--state .covey]",
  mostArgs: 1,
  async run({ args, flags, print }) {
    const file = required(args[0], "the backup's file");
    if (flags.url || flags.tenant) throw new UsageError("A backup is of a whole state folder. See covey import.");
    const stateFolder = stateFolderOf(flags);
    const { restore } = await import("../backup/restore.ts");
    const { takenAtMs } = await restore(file, stateFolder);
    print(
      { stateFolder, takenAtMs },
      `Restored ${stateFolder} as it was at ${new Date(takenAtMs).toISOString()}. Start it with the same master key.`,
    );
  },
});
