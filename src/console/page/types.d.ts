// What the API answers.

export type { Approval } from "../../api/approvals.ts";
export type { Entry, Usage } from "../../api/entries.ts";
export type { SessionEvent } from "../../api/events.ts";
export type { Page } from "../../api/pages.ts";
export type { SessionRecord, Task } from "../../api/records.ts";
export type { SessionDetail } from "../../api/sessions.ts";
export type { LaneLoad as Lane } from "../../api/tasks.ts";
export type { Step, StepPage, TreeEvent } from "../../api/tree.ts";
export type { UsageRow } from "../../api/usage.ts";

/** A part of the page that shows one value, and is kept when the value changes. */
export interface View<Value> {
  element: HTMLElement;
  update(value: Value): void;
}
