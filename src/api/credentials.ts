import { z } from "zod";
import { limits } from "../limits/index.ts";

const scopeSchema = z.enum(["read", "write", "admin", "hook", "runner"]);
export type Scope = z.infer<typeof scopeSchema>;

export const keySchema = z.object({ id: z.string(), scope: scopeSchema, name: z.string(), createdAt: z.number() });
export type Key = z.infer<typeof keySchema>;

/** Strict, because a misspelt `scope` would otherwise give more than was meant. */
export const keyRequestSchema = z.strictObject({ scope: scopeSchema.optional(), name: z.string().max(200).optional() });
export type KeyRequest = z.infer<typeof keyRequestSchema>;

export const issuedKeySchema = keySchema.extend({ key: z.string().describe("Shown only this once") });
export type IssuedKey = z.infer<typeof issuedKeySchema>;

export const secretNameSchema = z
  .string()
  .max(limits.secretNameChars)
  .regex(/^[A-Za-z_]\w*$/, "A secret's name has letters, digits and _, and does not start with a digit");

export const secretInfoSchema = z.object({ name: z.string(), updatedAt: z.number() });
export type SecretInfo = z.infer<typeof secretInfoSchema>;

export const secretValueSchema = z.object({ value: z.string() });

export const resealedSchema = z.object({
  secrets: z.number(),
  unreadable: z.array(z.string()).describe("Under neither master key"),
});
export type Resealed = z.infer<typeof resealedSchema>;

export const keyHolderSchema = z.object({
  tenant: z.string(),
  keyId: z.string().describe("`operator` for the operator's key"),
  scope: scopeSchema,
});
export type KeyHolder = z.infer<typeof keyHolderSchema>;

export const resealQuery = z.object({
  fingerprint: z
    .string()
    .regex(/^[\da-f]{16}$/, "A fingerprint is 16 hexadecimal digits")
    .optional()
    .describe("The first 16 hexadecimal digits of the SHA-256 of the new master key"),
});
