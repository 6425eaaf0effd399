import { resolve } from "node:path";
import type { Table } from "../../../../config/document.ts";
import { LOCAL_RUNNER } from "../../../../config/runners.ts";
import type { Place } from "../service.ts";

export function localFolder(stateFolder: string): string {
  return resolve(stateFolder, "runners", LOCAL_RUNNER);
}

/** The files in that folder. */
export const PLAN = "plan.json";
export const LOG = "runner.log";

/** What `covey dev` tells the runner `local`. The runner is a process of its own, so that it outlives a crash. */
export interface Plan extends Place {
  keyId: string;
  /** Tells the runner to end. */
  isOver?: true;
  /** In the shape of `runner.json5`. */
  document: Table;
  configFolder: string;
  privateFolders: string[];
}
