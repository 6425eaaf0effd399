import { availableParallelism, cpus } from "node:os";
import type { Cost } from "./cost/measure.ts";
import type { Growth } from "./growth.ts";
import type { Result, Row } from "./measure.ts";
import type { PacePair, Survival } from "./workflows/scale.ts";
import { SWARM_AGENTS, type SwarmTime } from "./workflows/swarm.ts";

export function machine(): string {
  return `${availableParallelism()} cores of ${cpus()[0]?.model}, ${process.platform}, Node ${process.versions.node}`;
}

/** Markdown tables. Ratios are to the first result. */
export function report(results: Result[]): string {
  const [first] = results;
  if (!first) return "";
  const delegation = first.rows.flatMap((base, index) =>
    results.map(({ system, rows }) => {
      const { parents, children, outMs, backMs, totalMs, promptKB } = rows[index] as Row;
      const totals = [compared(totalMs, base.totalMs), compared(promptKB, base.promptKB)];
      return [`${parents} × ${children}`, system, figure(outMs), figure(backMs), ...totals];
    }),
  );
  const footprint = results.map((result) => [
    result.system,
    ...(["startUpMs", "idleMB", "afterMB"] as const).map((name) => compared(result[name], first[name])),
  ]);
  const extended = results.flatMap(({ system, firstToken, thousandMs = 0 }) =>
    firstToken ? [[system, ...[firstToken.newSessionMs, firstToken.sameSessionMs, thousandMs].map(figure)]] : [],
  );
  const extendedHeading = ["System", "First token, new session, ms", "Same session, ms", "1,000 children, ms"];
  return [
    `${machine()}. In brackets: as a multiple of ${first.system}'s.`,
    markdownTable(["Parents × children", "System", "Out, ms", "Back, ms", "Total, ms", "Prompts, KB"], delegation),
    markdownTable(["System", "Start-up, ms", "Idle, MB", "After the run, MB"], footprint),
    ...(extended.length > 0 ? [markdownTable(extendedHeading, extended)] : []),
  ].join("\n\n");
}

export function growthReport(results: Growth[]): string {
  const rows = results.map(({ dimension, operation, sizes, operationMs: [smallMs, largeMs] }) => [
    `${dimension}: ${sizes.map(figure).join(" and ")}`,
    operation,
    figure(smallMs),
    compared(largeMs, smallMs),
  ]);
  return `${machine()}.\n\n${markdownTable(["Size", "Operation", "Smaller, ms", "Larger, ms"], rows)}`;
}

export function costReport(results: Cost[]): string {
  const rows = results.map(({ work, requests, rows, activeMs, bytes, usdPerMillion }) => [
    work,
    ...[requests, rows, activeMs / 1000, bytes / 1000, usdPerMillion].map(figure),
  ]);
  const heading = ["Work", "Requests", "Rows written", "Active, s", "Stored, KB", "A million, USD"];
  return `${machine()}.\n\n${markdownTable(heading, rows)}`;
}

export function workflowReport(results: { paces: PacePair[]; survival: Survival; swarms: SwarmTime[] }): string {
  const { paces, survival, swarms } = results;
  const paceTables = paces.map(({ other, workflow }) =>
    markdownTable(
      ["Work", "Each agent, ms", "Each agent, rows"],
      [other, workflow].map((it) => [
        it.work,
        compared(it.msEach, other.msEach),
        compared(it.rowsEach, other.rowsEach),
      ]),
    ),
  );
  const { agents, kills, rightResults, repeatedCalls, inFlightAtKills, resumeMs, interpreterMB } = survival;
  const survivalHeading = [
    "Agents",
    "Kills",
    "Right results",
    "Repeated model calls",
    "In flight at the kills",
    "Resume, ms",
    "Interpreter, MB",
  ];
  return [
    `${machine()}.`,
    ...paceTables,
    markdownTable(survivalHeading, [
      [agents, kills, rightResults, repeatedCalls, inFlightAtKills, resumeMs, interpreterMB].map(figure),
    ]),
    markdownTable(
      ["System", `A script of ${SWARM_AGENTS} agents, ms`],
      swarms.map(({ system, ms }) => [system, compared(ms, swarms[0]?.ms ?? ms)]),
    ),
  ].join("\n\n");
}

function figure(value: number): string {
  return value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });
}

function compared(value: number, base: number): string {
  return value === base ? figure(value) : `${figure(value)} (${(value / base).toFixed(2)}×)`;
}

function markdownTable(heading: string[], rows: string[][]): string {
  return [heading, heading.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
