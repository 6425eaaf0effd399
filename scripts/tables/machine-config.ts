import { z } from "zod";
import { bridgeSchema } from "../../src/extensions/acp/cli/config.ts";
import { ownerSchema } from "../../src/extensions/runners/cli/config.ts";
import type { JsonSchema } from "../json-schema.ts";
import { propertyRows } from "../property-rows.ts";

const FILES: Record<string, z.ZodType> = { "acp-bridge.json5": bridgeSchema, "runner.json5": ownerSchema };

/** The keys of a file that stays on the machine of a bridge or a runner. */
export default function machineConfigTable(file: string): string[][] {
  if (!FILES[file]) throw new Error(`There is no schema for ${file}.`);
  const { harnesses, ...properties } = (z.toJSONSchema(FILES[file], { io: "input" }) as JsonSchema).properties ?? {};
  const ofHarness = propertyRows(harnesses?.additionalProperties ?? {}, "harnesses.<name>.");
  return [["Key", "Values", "Meaning"], ...propertyRows({ properties }), ...ofHarness];
}
