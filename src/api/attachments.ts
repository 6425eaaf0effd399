import { z } from "zod";
import { limits } from "../limits/index.ts";

export const fileIdSchema = z.string().max(100);

/** The ids of files that a text mentions, each once. */
export function fileIdsIn(text: string): string[] {
  return [...new Set(text.match(/file_[0-9a-f]{32}/g))];
}

export const fileNameSchema = z
  .string()
  .min(1)
  .max(limits.fileNameChars)
  // Not a pattern, since the regular expressions of many languages lack these classes.
  .refine((name) => !/[\p{Cc}\p{Cs}]/u.test(name), "it may not hold control characters or broken Unicode");

/** One object for both forms, so that an error names the field that is wrong. */
const attachmentSchema = z
  .object({
    fileId: fileIdSchema.optional().describe("A file that was uploaded, or attached before"),
    name: fileNameSchema.optional(),
    content: z.string().optional(),
    encoding: z.enum(["utf8", "base64"]).optional().describe("Of `content`. The default is utf8"),
    mimeType: z.string().max(200).optional().describe("Not needed: a file's kind is found from its bytes"),
  })
  .refine(
    ({ fileId, name, content }) => (fileId ? content === undefined : name !== undefined && content !== undefined),
    "give either fileId, or name and content",
  );
export type Attachment = z.infer<typeof attachmentSchema>;

export const attachmentsSchema = z.array(attachmentSchema).max(limits.attachments);

/** Code that has a file's bytes need not encode them. */
export type GivenFile = Attachment | { name: string; bytes: Uint8Array };

export const storedFileSchema = z.object({
  id: z.string(),
  name: z.string(),
  sizeBytes: z.number(),
  createdAt: z.number(),
  expiresAt: z.number().optional().describe("Absent once a session uses the file"),
});
export type StoredFile = z.infer<typeof storedFileSchema>;

const producedFileSchema = storedFileSchema.pick({ id: true, name: true, sizeBytes: true }).extend({
  path: z.string().describe("Where it was written in the workspace"),
  sessionKey: z.string().describe("The session that wrote it"),
  url: z.string().describe("The route that gives its bytes"),
});
export type ProducedFile = z.infer<typeof producedFileSchema>;

export const producedFilesSchema = z.object({
  files: z.array(producedFileSchema).optional().describe("What an ended task and its children wrote"),
  omittedFiles: z.number().optional().describe("How many more they wrote, which are only in the workspace"),
  filesError: z.string().optional().describe("Why `files` may lack some that are not counted"),
});
export type ProducedFiles = z.infer<typeof producedFilesSchema>;
