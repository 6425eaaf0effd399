import { z } from "zod";

// The usual kinds of config key. Each may be left out, and its description goes into the manual and the JSON Schema.

export const text = (description: string) => z.string().optional().describe(description);

export const flag = (description: string) => z.boolean().optional().describe(description);

export const list = (description: string) => z.array(z.string()).optional().describe(description);

/** A number that is not negative, such as a time. */
export const amount = (fallback: number, description: string) =>
  z.number().min(0).default(fallback).describe(description);

export function oneOf<const Values extends readonly string[]>(values: Values, description: string) {
  return z.enum(values).optional().describe(description);
}

/** An object whose keys the user chooses. */
export function mapOf<Entry extends z.ZodType>(entry: Entry, description: string) {
  return z.record(z.string(), entry).optional().describe(description);
}

/** Keys under one name, which is undefined when it is left out. */
export function group<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.object(shape).optional();
}

/** Keys under one name, which has their defaults when it is left out. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const schema = z.object(shape);
  return schema.prefault({} as z.input<typeof schema>);
}
