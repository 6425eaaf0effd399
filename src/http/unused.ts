import { z } from "zod";
import { nearMiss } from "../text/near-miss.ts";

/** A field that was sent and that parsing left out. In its `path`, `*` stands for any place in a list. */
export interface Unused {
  path: string[];
  /** The known field beside it that it nearly spells. */
  meant?: string;
}

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

function bare(schema: unknown): unknown {
  if (schema instanceof z.ZodPipe) return bare(schema.out);
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodNullable || schema instanceof z.ZodDefault;
  return wraps ? bare(schema.unwrap()) : schema;
}

/** Compares what was sent with what parsing kept. `null` and `""` ask for nothing, so they are never unused. */
export function* unusedFields(sent: unknown, kept: unknown, schema?: unknown, path: string[] = []): Generator<Unused> {
  if (sent === kept || !isObject(sent) || !isObject(kept)) return;
  const type = bare(schema);
  if (Array.isArray(sent)) {
    const element = type instanceof z.ZodArray ? type.element : undefined;
    for (const [index, item] of sent.entries()) yield* unusedFields(item, kept[index], element, [...path, "*"]);
    return;
  }
  const shape: Record<string, unknown> = type instanceof z.ZodObject ? type.shape : {};
  const names = Object.keys(shape);
  for (const name of Object.keys(sent)) {
    if (Object.hasOwn(kept, name)) yield* unusedFields(sent[name], kept[name], shape[name], [...path, name]);
    else if ((sent[name] ?? "") !== "") {
      yield {
        path: [...path, name],
        // A body can have a million fields, and few of them are ever named.
        get meant() {
          return nearMiss(name.slice(0, 100), names);
        },
      };
    }
  }
}
