import { accessSync, constants, writeFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import type { Client } from "../../../../cli/client.ts";
import { type Context, defineCommand, required, UsageError, wholeNumber } from "../../../../cli/command.ts";
import { printable } from "../../../../cli/format.ts";
import { INTERRUPTED } from "../../../../cli/interrupt.ts";
import { limits } from "../../../../limits/index.ts";
import { workflowLimits } from "../../limits.ts";
import {
  digestOf,
  findLatest,
  follow,
  jsonOption,
  submit,
  TERM_OPTIONS,
  termsOf,
  withLastingService,
} from "../follow.ts";
import { fieldsIn, itemsOf, type RowItem, type RowResult, resultsText } from "../items.ts";
import { readSheet, type Sheet } from "../rows.ts";

const options = {
  task: { type: "string", default: "{{task}}", description: "Each row's task, with {{column}} for its cells" },
  schema: { type: "string", description: "A JSON Schema for each result, or a file of it" },
  out: { type: "string", description: "The file for the rows and results, .csv or .jsonl (default: stdout)" },
  retries: { type: "string", description: "How often a row that fails is tried again" },
  encoding: { type: "string", description: "The file's, if it is not Unicode (default windows-1252)" },
  "dry-run": { type: "boolean", description: "Print each row's task, and start nothing" },
  "retry-failed": { type: "boolean", description: "Run the rows that have no result yet, and keep the others" },
  fresh: { type: "boolean", description: "Run every row, even if this batch has run before" },
  ...TERM_OPTIONS,
} as const;
type BatchContext = Context<typeof options>;

async function readResults(client: Client, runId: string): Promise<Map<string, RowResult>> {
  const lines = (await (await client.fetch(`/v1/batches/${runId}/results`)).text()).split("\n").filter(Boolean);
  return new Map(lines.map((line): RowResult => JSON.parse(line)).map((result) => [result.id, result]));
}

/** A spreadsheet divides a `.csv` file only at commas or, in some countries, at semicolons. */
function delimiterFor(out = "", { delimiter }: Sheet): string | undefined {
  if (/\.tsv$/i.test(out)) return "\t";
  return /\.csv$/i.test(out) && delimiter !== ";" ? "," : delimiter;
}

function write({ flags: { out, json } }: BatchContext, sheet: Sheet, results: RowResult[]): void {
  const asCsv = out ? !/\.(jsonl|ndjson|json)$/i.test(out) : sheet.delimiter !== undefined && !json;
  const text = resultsText({ ...sheet, delimiter: delimiterFor(out, sheet) }, results, asCsv);
  if (out) writeFileSync(out, text);
  else process.stdout.write(process.stdout.isTTY ? printable(text) : text);
}

function requestFor({ flags }: BatchContext, items: RowItem[]): object {
  const request = {
    items: items.filter((item) => "task" in item),
    defaults: { outputSchema: flags.schema && jsonOption(flags.schema, "--schema") },
    agentId: flags.agent,
  };
  if (request.items.length === 0) throw new Error("No row has anything to ask about.");
  const bytes = Buffer.byteLength(JSON.stringify(request));
  if (bytes <= limits.requestBytes) return request;
  throw new Error(`The tasks come to ${bytes} bytes, and a batch takes ${limits.requestBytes}. Split the file.`);
}

async function run(context: BatchContext): Promise<number> {
  const { flags } = context;
  const path = required(context.args[0], "the file");
  if (fieldsIn(flags.task).length === 0) throw new UsageError('--task must name a column, as in "Classify: {{body}}".');
  if (flags.out && resolve(flags.out) === resolve(path)) throw new UsageError("--out would replace the input.");
  if (/\.(xlsx?|ods)$/i.test(flags.out ?? "")) throw new UsageError("--out writes no workbook. Name a .csv file.");
  if (flags.out) accessSync(dirname(resolve(flags.out)), constants.W_OK);
  const sheet = readSheet(path, fieldsIn(flags.task), flags.encoding);
  const items = itemsOf(sheet, flags.task);
  if (flags["dry-run"]) {
    for (const item of items) console.log(JSON.stringify(item));
    return 0;
  }
  const request = requestFor(context, items);
  const retries = flags.retries && wholeNumber(flags.retries, "--retries", 0, workflowLimits.agentRetries);
  const terms = termsOf(context);
  const batch = digestOf([request, flags.model]);

  const begin = async (client: Client) => {
    const last = flags.fresh ? undefined : await findLatest(client, "batch", batch);
    if (!last && flags["retry-failed"])
      throw new Error("No earlier batch here has these rows, this task and this schema. Leave out --retry-failed.");
    if (!last)
      return submit(client, "/v1/batches", {
        ...request,
        ...terms,
        retries,
        label: basename(path),
        metadata: { batch },
      });
    if (last.state === "ended" && flags["retry-failed"])
      return submit(client, `/v1/workflows/${last.runId}/rerun`, { ...terms, retries });
    console.error(`Joining the batch ${last.runId}, with the settings that it has. --fresh starts a new one.`);
    return last;
  };
  return withLastingService(context, batch, async (client) => {
    const task = await follow(client, await begin(client), context);
    if (!task) return INTERRUPTED;
    const found = await readResults(client, task.runId);
    const unfinished = { outcome: task.outcome, error: task.lastError };
    const results = items.map((it) =>
      "error" in it ? { ...it, outcome: "error" } : (found.get(it.id) ?? { ...unfinished, id: it.id }),
    );
    write(context, sheet, results);
    const failed = results.filter(({ outcome }) => outcome !== "success").length;
    if (failed > 0)
      console.error(`${failed} of ${results.length} rows have no result. --retry-failed tries them again.`);
    return failed > 0 ? 1 : 0;
  });
}

export default defineCommand({
  summary: "Give each row of a CSV or JSON Lines file to an agent, and write the results beside them",
  usage: 'covey batch <file> --task "Classify: {{body}}" [--schema <json or file>] [--out <file>] [--budget-usd <n>]',
  options,
  mostArgs: 1,
  run,
});
