import { open } from "node:fs/promises";
import type { ImportReport } from "../../api/export.ts";
import { defineCommand, required } from "../command.ts";
import { warningText } from "../format.ts";

function describe({ sessions, files, tasks, skippedSessions, missingSecrets, warnings }: ImportReport): string {
  return [
    ...warnings.map(warningText),
    ...skippedSessions.map((key) => `The session ${key} exists here already, and was left as it is.`),
    ...(missingSecrets.length > 0 ? [`Set these secrets again: ${missingSecrets.join(", ")}.`] : []),
    `Imported sessions: ${sessions}, files: ${files}, tasks: ${tasks}.`,
  ].join("\n");
}

export default defineCommand({
  summary: "Add an export to the tenant",
  usage: "covey import <file>      (- for standard input)",
  mostArgs: 1,
  async run({ args, client, print }) {
    const file = required(args[0], "the export's file");
    const body = file === "-" ? process.stdin : (await open(file)).createReadStream();
    const headers = { "content-type": "application/x-ndjson" };
    const response = await client().fetch("/v1/import", { method: "POST", headers, body });
    const report = (await response.json()) as ImportReport;
    print(report, describe(report));
  },
});
