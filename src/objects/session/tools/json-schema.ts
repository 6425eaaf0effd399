/** A JSON Schema. An MCP server's can hold anything, so no keyword is trusted to have its type. */
export type Schema = Record<string, unknown>;

/** It also ends a `$ref` that leads back to itself. */
const MOST_FORMS = 64;

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function propertiesOf(schema: Schema): Record<string, unknown> {
  return isObject(schema.properties) ? schema.properties : {};
}

export function propertyOf(schema: Schema, name: string): unknown {
  const properties = propertiesOf(schema);
  if (Object.hasOwn(properties, name)) return properties[name];
  return schema.patternProperties ? undefined : schema.additionalProperties;
}

function follow(reference: string, root: Schema): unknown {
  const [start, ...path] = reference.split("/");
  return start === "#" ? path.reduce<unknown>((at, key) => (isObject(at) ? at[key] : undefined), root) : undefined;
}

/** The forms that a value may take, with unions and references opened. What cannot be read allows anything. */
export function formsOf(schema: unknown, root: Schema): Schema[] {
  const forms: Schema[] = [];
  const waiting = [schema];
  for (let opened = 0; waiting.length > 0; opened++) {
    const next = waiting.shift();
    if (!isObject(next) || opened === MOST_FORMS) return [{}];
    const { $ref, anyOf, oneOf, allOf } = next;
    const branches = anyOf ?? oneOf ?? (Array.isArray(allOf) && allOf.length === 1 ? allOf : undefined);
    if (next.type) forms.push(next);
    else if (typeof $ref === "string") waiting.push(follow($ref, root));
    else if (Array.isArray(branches)) waiting.push(...branches.slice(0, MOST_FORMS));
    else forms.push(next);
  }
  return forms;
}

export function choicesOf(form: Schema): unknown[] | undefined {
  return Array.isArray(form.enum) ? form.enum : "const" in form ? [form.const] : undefined;
}

/** Whether the value has the form's type, and is one of its choices. What is inside the value is not looked at. */
export function hasForm(value: unknown, form: Schema): boolean {
  const type = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  const types = [form.type ?? type].flat();
  const hasType = types.includes(type) || (Number.isInteger(value) && types.includes("integer"));
  return hasType && (choicesOf(form)?.some((it) => JSON.stringify(it) === JSON.stringify(value)) ?? true);
}
