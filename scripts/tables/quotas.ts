import { quotasSchema } from "../../src/api/tenants.ts";
import { DEFAULT_QUOTAS, LOCAL_QUOTAS } from "../../src/objects/tenant/record.ts";

export default function quotasTable(): string[][] {
  const rows = quotasSchema
    .keyof()
    .options.map((name) => [
      `\`${name}\``,
      ...[DEFAULT_QUOTAS, LOCAL_QUOTAS].map((quotas) => quotas[name].toLocaleString("en-US")),
      `${quotasSchema.shape[name].description}.`,
    ]);
  return [["Quota", "Default", "Under `covey dev`", "Bounds"], ...rows];
}
