import { z } from "zod";
import { pagingQuery } from "./pages.ts";

/** Who asks for a change, as an entry's `actor` names them. */
export type Caller = string;
export const OPERATOR: Caller = "operator";
/** An end user's token is named by this and the id of the key that made it. */
export const TOKEN_CALLER = "token:";

export const auditEntrySchema = z.object({
  id: z.string().max(64),
  atMs: z.int().min(0),
  actor: z
    .string()
    .describe("`operator`, `key:<id>`, `token:<key id>`, `<channel>:<senderId>`, `session:<key>` or `retention`"),
  keyName: z.string().optional().describe("The name of the key that acted, if it has one"),
  action: z.string().max(64).describe("Such as `config.stored`"),
  target: z.string().describe("The name or id of what was acted on"),
  details: z.record(z.string(), z.unknown()).optional(),
  imported: z.literal(true).optional().describe("It came from an export, which anyone with that file could edit"),
});
export type AuditEntry = z.infer<typeof auditEntrySchema>;

/** What was done. It holds names, ids and numbers, and never a secret or a message. */
export type Deed = Pick<AuditEntry, "action" | "target" | "details">;

export const operatorEntrySchema = auditEntrySchema.extend({ tenant: z.string() });
export type OperatorEntry = z.infer<typeof operatorEntrySchema>;

const filter = z.string().min(1).max(1024).optional();

export const auditQuery = pagingQuery.extend({
  actor: filter,
  action: filter.describe("An action, or the word before its dot, such as `key`"),
  target: filter,
  sinceMs: z.coerce.number().int().min(0).optional(),
});
export const operatorAuditQuery = auditQuery.extend({ tenant: filter });
export type AuditFilter = z.infer<typeof operatorAuditQuery>;
