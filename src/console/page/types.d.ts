// What the API answers. The types that are written out here stand in modules that need the Workers runtime's types.

export type { Entry, Usage } from "../../api/entries.ts";
export type { SessionEvent } from "../../api/events.ts";
export type { SessionRecord, Task } from "../../api/records.ts";
export type { Step, StepPage, TreeEvent } from "../../api/tree.ts";

export interface Page<Row> {
  data: Row[];
  next: string | null;
}

export interface SessionDetail {
  key: string;
  sessionId: string;
  agentId: string;
  title?: string;
  label?: string;
  model?: string;
  runId?: string;
  firstSeq: number;
  lastSeq: number;
  transcriptName: string;
}

export interface Approval {
  id: string;
  sessionKey: string;
  runId: string;
  tool: string;
  args: string;
  createdAt: number;
  expiresAt: number;
}

export interface Lane {
  held: number;
  queued: number;
  limit: number;
}

export interface UsageRow {
  day: string;
  agentId: string;
  model: string;
  calls: number;
  input: number;
  output: number;
  cacheRead: number;
  usd: number | null;
}

/** A part of the page that shows one value, and is kept when the value changes. */
export interface View<Value> {
  element: HTMLElement;
  update(value: Value): void;
}
