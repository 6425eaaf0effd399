import { z } from "zod";

export const warningsSchema = z.array(z.object({ path: z.string(), message: z.string() }));
export type Warning = z.infer<typeof warningsSchema>[number];

export const errorSchema = z.object({ type: z.string(), message: z.string() });
export type ApiError = z.infer<typeof errorSchema>;
