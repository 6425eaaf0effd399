import type { SetupReport } from "../../api/adapter.ts";

/** One line of what `covey channels setup` prints. */
export type Step = SetupReport["steps"][number];

export const ok = (text: string): Step => ({ state: "ok", text });
export const todo = (text: string): Step => ({ state: "todo", text });
export const failed = (text: string): Step => ({ state: "failed", text });
