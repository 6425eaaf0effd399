import { type JsonSchema, valuesOf } from "./json-schema.ts";

/** `null` counts as a field that is left out, so it is not worth listing. */
function withoutNull({ anyOf, type, ...rest }: JsonSchema): JsonSchema {
  const choices = (anyOf ?? [type].flat().map((it) => ({ type: it }))).filter((choice) => choice.type !== "null");
  return choices.length === 1 ? { ...choices[0], ...rest } : { ...rest, anyOf: choices };
}

/** Outside a code span, Markdown would take a placeholder such as <id> for a tag. */
function asSentence(description: string): string {
  return description.replace(/`[^`]*`|</g, (found) => (found === "<" ? "\\<" : found)).replace(/\.?$/, ".");
}

function meaningOf({ description, default: fallback }: JsonSchema, isRequired: boolean): string {
  const hasDefault = fallback !== undefined && fallback !== "" && typeof fallback !== "object";
  const sentences = [
    isRequired && "Required.",
    description && asSentence(description),
    hasDefault && `The default is \`${fallback}\`.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** A name, values and meaning for each property. An object with no description of its own is listed by its parts. */
export function propertyRows({ properties = {}, required = [] }: JsonSchema, prefix = ""): string[][] {
  return Object.entries(properties).flatMap(([name, written]) => {
    const schema = withoutNull(written);
    const isRequired = required.includes(name);
    if (schema.properties && !schema.description)
      return propertyRows(isRequired ? schema : { ...schema, required: [] }, `${prefix}${name}.`);
    return [[`\`${prefix}${name}\``, valuesOf(schema), meaningOf(schema, isRequired)]];
  });
}
