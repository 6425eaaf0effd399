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

const remarkSchema = z.object({ message: z.string(), line: z.number().optional().describe("Counts from 1") });
export type ConfigRemark = z.infer<typeof remarkSchema>;

export const configCheckSchema = z.object({
  problems: z.array(remarkSchema).describe("Why it would be refused"),
  remarks: z.array(remarkSchema).describe("The warnings that it would be stored with"),
});
export type ConfigCheck = z.infer<typeof configCheckSchema>;

export const providerSchema = z.object({
  id: z.string(),
  secret: z.string().optional().describe("The secret that holds its key. One that the operator pays for has none"),
  model: z.string().optional().describe("The id of a model to start with"),
});
export type Provider = z.infer<typeof providerSchema>;
