import { choicesOf, formsOf, hasForm, isObject, propertyOf, type Schema } from "./json-schema.ts";

/** Deeper values are left as they are, for the tool's own check. */
const MOST_DEPTH = 8;

function parsed(text: string): unknown[] {
  try {
    const value: unknown = JSON.parse(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
    // A number that has lost digits is another number.
    return value === null || (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) ? [] : [value];
  } catch {
    return [];
  }
}

/** What else the value could have been meant as, under one of the forms. */
function readingsOf(value: unknown, forms: Schema[]): unknown[] {
  // 1.10 and 1.1 arrive alike, so only a whole number has one spelling.
  if (typeof value === "number") return Number.isSafeInteger(value) ? [String(value), [value]] : [[value]];
  if (typeof value !== "string") return isObject(value) ? [[value]] : [];
  const text = value.trim();
  const choices = forms.flatMap((form) => choicesOf(form) ?? []);
  const meant = choices.filter((it) => typeof it === "string" && it.toLowerCase() === text.toLowerCase());
  // "a, b" could be one item or two.
  const isOneItem = /^[^\s,;|[\]{}"]+$/.test(text) && !/^(null|none)$/i.test(text);
  return [...parsed(text), ...new Set(meant), ...(isOneItem ? [[text]] : [])];
}

/** Mends values of the wrong type wherever the schema allows only one reading. All others stay as they were given. */
export function forgive(given: unknown, schema: unknown, root = schema as Schema, depth = 0): unknown {
  if (depth > MOST_DEPTH) return given;
  const forms = formsOf(schema, root);
  const fits = (it: unknown): boolean => forms.some((form) => hasForm(it, form));
  const readings = fits(given) ? [given] : readingsOf(given, forms).filter(fits);
  if (readings.length !== 1) return given;
  const [value] = readings;
  const fitting = forms.filter((form) => hasForm(value, form));
  const inside = (item: unknown, schemaIn: (form: Schema) => unknown): unknown => {
    const schemas = fitting.map(schemaIn).filter(isObject);
    return schemas.length > 0 ? forgive(item, { anyOf: schemas }, root, depth + 1) : item;
  };
  if (Array.isArray(value))
    return value.map((item, index) =>
      inside(item, ({ prefixItems, items }) => (Array.isArray(prefixItems) && prefixItems[index]) || items),
    );
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, inside(item, (form) => propertyOf(form, name))]),
  );
}
