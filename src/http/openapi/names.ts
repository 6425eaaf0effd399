/** As much of a JSON Schema, and of an OpenAPI document, as the naming of schemas and the clients' generator read. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  const?: unknown;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  contentSchema?: Schema;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
}

export interface Content {
  required?: boolean;
  content?: Record<string, { schema?: Schema }>;
}

export interface Operation {
  operationId: string;
  summary: string;
  security?: { key?: string[] }[];
  parameters?: { name: string; in: string; required?: boolean; description?: string; schema: Schema }[];
  requestBody?: Content;
  responses: Record<string, Content>;
}

export interface Document {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

/**
 * The shapes that many answers share. Each is found in the answer of an operation, or under the fields that follow.
 * They are the names of the clients' types, so a released one never changes.
 */
const NAMED: Record<string, [operationId: string, ...fields: string[]]> = {
  Usage: ["getTask", "usage"],
  WorkflowProgress: ["getTask", "progress"],
  TaskSummary: ["listTasks", "data"],
  Task: ["getTask"],
  SessionSummary: ["listSessions", "data"],
  Session: ["getSession"],
  Message: ["listSessionMessages", "data"],
  Approval: ["listApprovals", "data"],
  CronJob: ["getCronJob"],
  Tenant: ["getAdminTenant"],
};

const refTo = (name: string): Schema => ({ $ref: `#/components/schemas/${name}` });

/** A shape is the same wherever it stands, whatever is said of it there and whether warnings come with it. */
function bare({ description, ...schema }: Schema): Schema {
  const { warnings, ...properties } = schema.properties ?? {};
  return schema.properties ? { ...schema, properties } : schema;
}

/** Equal schemas give the same text. */
export function shapeOf(schema: Schema): string {
  return JSON.stringify(bare(schema));
}

/** Moves the named shapes into `components`, and refers to them wherever they stood. */
export function nameSchemas(document: Document): Document {
  const operations = Object.values(document.paths).flatMap((methods) => Object.values(methods));
  const { schemas } = document.components;
  for (const [name, [id, ...fields]] of Object.entries(NAMED)) {
    let schema = operations.find((it) => it.operationId === id)?.responses[200]?.content?.["application/json"]?.schema;
    for (const field of fields) schema = schema?.properties?.[field];
    // Its extension may have been left out.
    if (schema) schemas[name] = bare(schema.items ?? schema);
  }
  const names = new Map(Object.entries(schemas).map(([name, schema]) => [shapeOf(schema), name]));
  const components = new Set(Object.values(schemas));
  const refer = (_key: string, schema: Schema | null): Schema | null => {
    const canBeNamed = (schema?.properties || schema?.oneOf) && !components.has(schema);
    const name = canBeNamed && names.get(shapeOf(schema));
    if (!schema || !name) return schema;
    const { description, properties: { warnings } = {} } = schema;
    if (!warnings) return { ...refTo(name), description };
    return { allOf: [refTo(name), { type: "object", properties: { warnings } }] };
  };
  return JSON.parse(JSON.stringify(document, refer));
}
