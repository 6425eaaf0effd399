import { FAMILIES } from "../../src/extensions/metrics/families.ts";

export default function metricsTable(): string[][] {
  return [["Metric", "Meaning"], ...FAMILIES.map(({ name, help }) => [`\`${name}\``, help])];
}
