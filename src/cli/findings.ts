import type { Finding } from "../api/doctor.ts";
import { table } from "./format.ts";

export function unfixed(findings: Finding[]): number {
  return findings.filter((finding) => !finding.fixed).length;
}

export function describeFindings(findings: Finding[], repairOption: string): string {
  if (findings.length === 0) return "No problems found.";
  const rows = findings.map((it) => [it.fixed ? "fixed" : "found", it.sessionKey, it.runId, it.problem]);
  const advice = unfixed(findings) > 0 ? `\n${repairOption} repairs what can be repaired.` : "";
  return table(rows) + advice;
}
