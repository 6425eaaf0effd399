import type { DoctorReport } from "../api/doctor.ts";
import type { Client } from "./client.ts";

/** Checks all of a tenant's sessions, page by page. The objects that every page covers are reported once. */
export async function checkUp(client: Client, fix = false): Promise<Omit<DoctorReport, "next">> {
  const pages: DoctorReport[] = [];
  for (let query: string | null = ""; query !== null; ) {
    const page: DoctorReport = await client[fix ? "post" : "get"](`/v1/doctor${query}`);
    pages.push(page);
    query = page.next === null ? null : `?after=${encodeURIComponent(page.next)}`;
  }
  const findings = new Map(pages.flatMap((page) => page.findings).map((it) => [JSON.stringify(it), it]));
  return {
    atRest: pages.every((page) => page.atRest),
    pending: [...new Set(pages.flatMap((page) => page.pending))],
    findings: [...findings.values()],
  };
}
