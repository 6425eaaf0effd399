import { z } from "zod";
import { auditEntrySchema } from "../../src/api/audit.ts";
import { WEBHOOKS } from "../../src/api/event-schemas.ts";
import { hookSchema } from "../../src/extensions/channels/agent-hook.ts";
import { messageSchema } from "../../src/extensions/channels/webhook/events.ts";
import { definitionSchema } from "../../src/extensions/cron/definition.ts";
import { headerSchema } from "../../src/extensions/skills/header.ts";
import type { JsonSchema } from "../json-schema.ts";
import { propertyRows } from "../property-rows.ts";

/** What a user writes, where it matters which fields are required. */
const WRITTEN: Record<string, z.ZodType> = {
  hook: hookSchema,
  job: definitionSchema,
  skill: headerSchema,
  "webhook-message": messageSchema,
};
const READ: Record<string, z.ZodType> = { "audit-entry": auditEntrySchema, "tool-call": WEBHOOKS.ToolCall.schema };

/** The fields of one of those formats. */
export default function fieldsTable(name: string): string[][] {
  const format = WRITTEN[name] ?? READ[name];
  if (!format) throw new Error(`There is no format named ${name}.`);
  const schema = z.toJSONSchema(format, { io: "input", unrepresentable: "any" }) as JsonSchema;
  return [["Field", "Values", "Meaning"], ...propertyRows(READ[name] ? { ...schema, required: [] } : schema)];
}
