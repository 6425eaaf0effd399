import { z } from "zod";
import type { ConfigPart } from "./part.ts";
import { schemaWith } from "./part.ts";

/** The config's JSON Schema, for editors. Like the loader, it lets unknown keys through and takes both agent shapes. */
export function configJsonSchema(parts: readonly ConfigPart[]): Record<string, unknown> {
  const configSchema = schemaWith(parts);
  const { agents } = configSchema.shape;
  const agent = agents.unwrap().shape.list.unwrap().element;
  const entries = z
    .record(agent.shape.id, agent.omit({ id: true }))
    .optional()
    .describe("The agents by id, in place of `list`.");
  const file = configSchema.extend({ agents: agents.unwrap().extend({ entries }).optional() });
  return { title: "Covey config", ...z.toJSONSchema(file, { io: "input", target: "draft-7", unrepresentable: "any" }) };
}
