import type { CheckTarget, LiveCheck } from "../../api/doctor.ts";
import { checkUp } from "../checkup.ts";
import type { Client } from "../client.ts";
import { defineCommand } from "../command.ts";
import { describeFindings, unfixed } from "../findings.ts";
import { oneLine } from "../format.ts";

type Target = Required<CheckTarget>;
type ModelReport = Target & LiveCheck;

/** One at a time, since a local server may have to load each model. */
async function checkModels(client: Client): Promise<ModelReport[]> {
  const reports: ModelReport[] = [];
  for (const target of await client.list<Target>("/v1/doctor/models")) {
    if (process.stderr.isTTY) console.error(`Calling ${oneLine(target.model)}…`);
    reports.push({ ...target, ...(await client.post<LiveCheck>("/v1/doctor/models", target)) });
  }
  return reports;
}

function describeModel({ ok, model, agentId, summary, advice }: ModelReport): string {
  const lines = [`${model} (${agentId})`, summary, ...(advice ? [advice] : [])];
  return (ok ? "ok      " : "failed  ") + lines.map((line) => oneLine(line, 500)).join("\n        ");
}

export default defineCommand({
  summary: "Look for stuck sessions and stale flags, and try the models",
  usage: "covey doctor [--fix] [--live]",
  options: {
    fix: { type: "boolean", description: "Repair what can be repaired" },
    live: { type: "boolean", description: "Make one small call with a tool to each configured model; it is billed" },
  },
  mostArgs: 0,
  async run({ flags, client, print }) {
    const report = await checkUp(client(), flags.fix);
    const activity = report.atRest ? "No work is pending." : ["Work is in progress:", ...report.pending].join("\n  ");
    const text = `${describeFindings(report.findings, "--fix")}\n${activity}`;
    const models = flags.live ? await checkModels(client()) : undefined;
    print(
      { ...report, models },
      models ? `Sessions:\n${text}\n\nModels:\n${models.map(describeModel).join("\n")}` : text,
    );
    return unfixed(report.findings) > 0 || models?.some(({ ok }) => !ok) ? 1 : 0;
  },
});
