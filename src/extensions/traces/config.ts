import { z } from "zod";
import { isTable, type Remark, type Table } from "../../config/document.ts";
import { flag, group, mapOf, text } from "../../config/keys.ts";
import type { ConfigPart } from "../../config/part.ts";
import type { Config } from "../../config/schema.ts";

const url = (description: string) =>
  z
    .string()
    .refine((it) => /^https?:\/\//.test(it) || it.startsWith("${"), "must be an http or https URL")
    .optional()
    .describe(description);

const otelSchema = z.object({
  enabled: flag("True sends traces."),
  traces: flag("False sends none after all."),
  endpoint: url("The collector's base URL, to which `/v1/traces` is added. It passes the address guard."),
  tracesEndpoint: url("The whole URL, in place of `endpoint`."),
  protocol: z.literal("http/protobuf", "must be http/protobuf").optional().describe("The only one that Covey speaks."),
  headers: mapOf(z.string(), "Sent with each export. Their values become secrets."),
  serviceName: text("The traces' `service.name`. The default is `covey`."),
  sampleRate: z.number().min(0).max(1).optional().describe("The share of trees that are traced."),
  captureContent: flag(
    "True puts messages, tools' arguments and results, and errors' text into spans. Secrets, system prompts, thinking and images stay out.",
  ),
});
export type Otel = z.infer<typeof otelSchema>;

const diagnosticsSchema = group({ enabled: flag("False turns `otel` off."), otel: otelSchema.optional() });

declare module "../../config/schema.ts" {
  interface Config {
    diagnostics?: z.infer<typeof diagnosticsSchema>;
  }
}

function wanted({ diagnostics }: Config): Otel | undefined {
  const otel = diagnostics?.enabled === false ? undefined : diagnostics?.otel;
  return otel?.enabled && otel.traces !== false ? otel : undefined;
}

/** The settings, if traces are to be sent. */
export function tracing(config: Config): Otel | undefined {
  const otel = wanted(config);
  return otel?.tracesEndpoint || otel?.endpoint ? otel : undefined;
}

/** Covey once ignored the whole section, so nothing in it may keep a config from loading. */
function dropUnusable(input: Table): Remark[] {
  const otel = isTable(input.diagnostics) ? input.diagnostics.otel : undefined;
  const remarks: Remark[] = [];
  if (isTable(otel) && isTable(otel.captureContent)) {
    delete otel.captureContent;
    remarks.push({
      path: ["diagnostics", "otel", "captureContent"],
      message: "takes true or false, so no text is sent.",
    });
  }
  const issue = diagnosticsSchema.safeParse(input.diagnostics).error?.issues[0];
  if (!issue) return remarks;
  delete input.diagnostics;
  return [{ path: ["diagnostics", ...(issue.path as string[])], message: `${issue.message}. No traces are sent.` }];
}

const config: ConfigPart = {
  keys: { diagnostics: diagnosticsSchema },
  newKeys: ["diagnostics.otel"],
  translate: dropUnusable,
  advise: (config) =>
    wanted(config) && !tracing(config)
      ? [{ path: ["diagnostics", "otel"], message: "has no endpoint, so no traces are sent." }]
      : [],
};

export default config;
