import { z } from "zod";
import { limits } from "../limits/index.ts";
import { pagingQuery } from "./pages.ts";

export const filesQuery = pagingQuery.extend({
  after: z.string().max(limits.pathChars).optional().describe("The `next` of the page before"),
  under: z.string().optional().describe("Only the files below this folder"),
});

export const fileInfoSchema = z.object({
  path: z.string(),
  sizeBytes: z.number(),
  modifiedAtMs: z.number(),
  writtenBy: z.string().optional().describe("The session that changed it last"),
});
export type FileInfo = z.infer<typeof fileInfoSchema>;
