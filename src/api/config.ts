import { z } from "zod";
import { warningsSchema } from "./problems.ts";

export const savedSchema = z.object({
  version: z.number(),
  warnings: warningsSchema,
});
export type Saved = z.infer<typeof savedSchema>;

export const configQuery = z.object({ version: z.coerce.number().int().min(0).optional() });

export const storedConfigSchema = z.object({ version: z.number(), config: z.looseObject({}) });
export type StoredConfig = z.infer<typeof storedConfigSchema>;

export const configVersionSchema = z.object({ version: z.number(), createdAt: z.number() });
export type ConfigVersion = z.infer<typeof configVersionSchema>;

export const rollbackSchema = z.object({ version: z.int().min(0) });
