/** A schema of zod, or of another library that follows Standard Schema and Standard JSON Schema. */
export interface Schema<Value> {
  "~standard": {
    validate(value: unknown): Checked<Value> | Promise<Checked<Value>>;
    jsonSchema: { input(options: { target: "draft-2020-12" }): Record<string, unknown> };
  };
}

interface Issue {
  message: string;
  path?: readonly (PropertyKey | { key: PropertyKey })[];
}

type Checked<Value> = { value: Value; issues?: undefined } | { issues: readonly Issue[] };

export function jsonSchemaOf(schema: Schema<unknown>): Record<string, unknown> {
  return schema["~standard"].jsonSchema.input({ target: "draft-2020-12" });
}

export async function check<Value>(
  schema: Schema<Value>,
  value: unknown,
): Promise<{ value: Value } | { problem: string }> {
  const checked = await schema["~standard"].validate(value);
  if (!checked.issues) return { value: checked.value };
  const problems = checked.issues.map(({ path = [], message }) => {
    const place = path.map((step) => String(typeof step === "object" ? step.key : step)).join(".");
    return place ? `${place}: ${message}` : message;
  });
  return { problem: problems.join("; ") };
}
