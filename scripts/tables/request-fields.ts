import type { z } from "zod";
import { chatRequestSchema } from "../../src/api/completions.ts";
import { responseRequestSchema } from "../../src/extensions/responses/wire.ts";

const BODIES: Record<string, Record<string, z.ZodType>> = {
  completions: chatRequestSchema.shape,
  responses: responseRequestSchema.shape,
};

/** The fields of one of OpenAI's requests that need a word. The others mean what they mean at OpenAI. */
export default function requestFieldsTable(protocol: string): string[][] {
  if (!BODIES[protocol]) throw new Error(`There is no protocol ${protocol}.`);
  const rows = Object.entries(BODIES[protocol]).flatMap(([name, { description }]) =>
    description ? [[`\`${name}\``, `${description}.`]] : [],
  );
  return [["Field", "In Covey"], ...rows];
}
