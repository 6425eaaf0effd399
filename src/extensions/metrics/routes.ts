import { allOf, type Page } from "../../api/pages.ts";
import type { TenantSummary } from "../../api/tenants.ts";
import { askRegistry } from "../../http/access.ts";
import { type AppContext, createRouter, operatorOrScraper, rawResponse, route } from "../../http/kit.ts";
import { streamText } from "../../http/stream-text.ts";
import { limits } from "../../limits/index.ts";
import { listTenants } from "../../objects/registry/protocol.ts";
import { FAMILIES, type Sample } from "./families.ts";
import { type Health, readHealth } from "./health.ts";

type Tenant = TenantSummary & Partial<Health>;

async function readPage(c: AppContext, after: string | undefined): Promise<Page<Tenant>> {
  const { data, next } = await askRegistry(c, listTenants, { after, limit: limits.pageRows });
  const healths = await askRegistry(
    c,
    readHealth,
    data.map(({ id }) => id),
  );
  return { data: data.map((summary, index) => ({ ...summary, ...healths[index] })), next };
}

function lineOf(name: string, tenant: string, [value, labels]: Sample): string {
  const escaped = (text: string): string => text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n");
  const pairs = Object.entries({ tenant, ...labels }).map(([label, text]) => `${label}="${escaped(text)}"`);
  return `${name}{${pairs.join()}} ${value}\n`;
}

/** Prometheus's text format, which wants all the samples of one metric together. */
async function* exposition(tenants: Tenant[], nowMs: number): AsyncGenerator<string> {
  for (const { name, help, samples } of FAMILIES) {
    const lines = tenants.flatMap((tenant) => samples(tenant, nowMs).map((sample) => lineOf(name, tenant.id, sample)));
    yield `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith("_total") ? "counter" : "gauge"}\n${lines.join("")}`;
  }
}

export const metricsRoutes = createRouter();

metricsRoutes.openapi(
  route("GET /admin/metrics", "Read all tenants' metrics. `COVEY_METRICS_KEY` opens this route too", {
    ...operatorOrScraper,
    responses: { 200: rawResponse("text/plain", "Prometheus's text format") },
  }),
  async (c) => {
    const tenants = await Array.fromAsync(allOf((after) => readPage(c, after)));
    return streamText(exposition(tenants, c.var.network.now()), "text/plain; version=0.0.4; charset=utf-8");
  },
);
