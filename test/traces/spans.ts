import generated from "@opentelemetry/otlp-proto-exporter-base/build/src/generated/root.js";

// OpenTelemetry's own code for its protobuf schema. It shares nothing with the serializer that Covey uses.
const { ExportTraceServiceRequest, ExportTraceServiceResponse } = generated.opentelemetry.proto.collector.trace.v1;

const hex = (bytes) => Buffer.from(bytes ?? []).toString("hex");
const plain = (it) => it.arrayValue?.values.map(plain) ?? it.stringValue ?? it.intValue ?? it.doubleValue ?? it;
const tableOf = (pairs) => Object.fromEntries(pairs.map(({ key, value }) => [key, plain(value)]));

/** The spans in the requests that a collector took. */
export function spansIn(requests) {
  const batches = requests
    .filter(({ status }) => status === 200)
    .map(({ body }) => ExportTraceServiceRequest.toObject(ExportTraceServiceRequest.decode(body), { longs: Number }));
  return batches
    .flatMap((batch) => batch.resourceSpans)
    .flatMap(({ resource, scopeSpans }) =>
      scopeSpans
        .flatMap((scope) => scope.spans)
        .map((span) => ({
          ...span,
          traceId: hex(span.traceId),
          spanId: hex(span.spanId),
          parentSpanId: hex(span.parentSpanId),
          attributes: tableOf(span.attributes),
          resource: tableOf(resource.attributes),
        })),
    );
}

/** The body with which a collector says that it took only a part, or has a warning. */
export const partialAnswer = (partialSuccess) => ExportTraceServiceResponse.encode({ partialSuccess }).finish();
