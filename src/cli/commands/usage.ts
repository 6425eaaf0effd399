import type { BilledRow, UsageRow } from "../../api/usage.ts";
import { defineCommand } from "../command.ts";
import { table } from "../format.ts";

type Row = UsageRow | BilledRow;

const dollars = (usd: number | null): string => (usd === null ? "no price" : usd.toFixed(4));

function cellsOf(row: Row): unknown[] {
  const owner = "tenant" in row ? row.tenant : row.agentId;
  return [row.day, owner, row.model, row.payer, row.calls, row.input, row.output, dollars(row.usd)];
}

function describe(rows: Row[], owner: string): string {
  const sum = (column: "calls" | "input" | "output" | "usd") => rows.reduce((all, row) => all + (row[column] ?? 0), 0);
  return table([
    ["DAY", owner, "MODEL", "PAYER", "CALLS", "IN", "OUT", "USD"],
    ...rows.map(cellsOf),
    ["total", "", "", "", sum("calls"), sum("input"), sum("output"), dollars(sum("usd"))],
  ]);
}

export default defineCommand({
  summary: "Show model calls, tokens and cost by day",
  usage: "covey usage [--from <day>] [--to <day>] [--all] [--csv]",
  options: {
    from: { type: "string", description: "The first UTC day, as YYYY-MM-DD" },
    to: { type: "string", description: "The last one" },
    all: { type: "boolean", description: "Of all tenants, with the operator's key" },
    csv: { type: "boolean", description: "Print CSV" },
  },
  mostArgs: 0,
  async run({ flags: { from, to, all, csv }, client, admin, print }) {
    const [service, path] = all ? [admin(), "/admin/usage"] : [client(), "/v1/usage"];
    if (csv) {
      const query = new URLSearchParams({ format: "csv", ...(from && { from }), ...(to && { to }) });
      process.stdout.write(await (await service.fetch(`${path}?${query}`)).text());
    } else {
      const rows = await service.list<Row>(path, { from, to });
      print(rows, describe(rows, all ? "TENANT" : "AGENT"));
    }
  },
});
