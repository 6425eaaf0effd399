import { configLimits } from "./config.ts";
import { coreLimits } from "./core.ts";
import { modelsLimits } from "./models.ts";
import { oversightLimits } from "./oversight.ts";
import { sessionsLimits } from "./sessions.ts";
import { tenantsLimits } from "./tenants.ts";
import { toolsLimits } from "./tools.ts";
import { watchingLimits } from "./watching.ts";

/** The core's sizes, depths, rates and delays. An extension has its own `limits.ts`. The manual repeats their comments. */
export const limits = {
  ...coreLimits,
  ...modelsLimits,
  ...configLimits,
  ...tenantsLimits,
  ...sessionsLimits,
  ...toolsLimits,
  ...oversightLimits,
  ...watchingLimits,
} as const;
