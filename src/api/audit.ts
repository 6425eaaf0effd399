import { z } from "zod";
import { pagingQuery } from "./pages.ts";

/** Who asks for a change, as an entry's `actor` names them. */
export type Caller = string;
export const OPERATOR: Caller = "operator";
/** An end user's token is named by this and the id of the key that made it. */
export const TOKEN_CALLER = "token:";

export const auditEntrySchema = z.object({
  id: z.string().max(64).describe("Unique in its log"),
  atMs: z.int().min(0).describe("When it happened"),
  actor: z
    .string()
    .describe("`operator`, `key:<id>`, `token:<key id>`, `<channel>:<senderId>`, `session:<key>` or `retention`"),
  keyName: z.string().optional().describe("The name of the key that acted, if it has one"),
  action: z.string().max(64).describe("Such as `config.stored`"),
  target: z.string().describe("The name or id of what was acted on"),
  details: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("`user` names the end user that the target belongs to"),
  imported: z.literal(true).optional().describe("It came from an export, which anyone with that file could edit"),
});
export type AuditEntry = z.infer<typeof auditEntrySchema>;

/** Every action that is recorded, and what its entry's `target` is. */
export const AUDIT_ACTIONS = [
  { actions: ["config.stored", "config.rolledBack"], target: "The new version" },
  { actions: ["secret.set", "secret.deleted", "secret.resealed"], target: "The secret's name, or `*` for all" },
  { actions: ["key.created", "key.revoked"], target: "The key's id" },
  { actions: ["approval.approved", "approval.denied"], target: "The approval's id" },
  { actions: ["session.stopped", "session.reset", "session.erased"], target: "The session's key" },
  { actions: ["user.exported", "user.erased"], target: "The user's id" },
  { actions: ["task.stopped", "task.redelivered"], target: "The run's id" },
  { actions: ["job.created", "job.changed", "job.removed"], target: "The job's id" },
  { actions: ["job.started"], target: "The id of a job that was started by hand" },
  { actions: ["file.written", "file.deleted"], target: "The path of a file that was changed through the API" },
  { actions: ["pairing.approved", "pairing.revoked"], target: "`<channel>:<senderId>`" },
  { actions: ["doctor.mended"], target: "The object" },
  { actions: ["export.started", "import.started", "import.ended"], target: "The tenant" },
  {
    actions: ["tenant.created", "tenant.changed", "tenant.suspended", "tenant.resumed", "tenant.deleted"],
    target: "The tenant",
  },
  { actions: ["operator.read", "operator.asked"], target: "The method and path of a request with `x-covey-tenant`" },
] as const;
export type AuditAction = (typeof AUDIT_ACTIONS)[number]["actions"][number];

/** What was done. It holds names, ids and numbers, and never a secret or a message. */
export type Deed = Pick<AuditEntry, "target" | "details"> & { action: AuditAction };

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
