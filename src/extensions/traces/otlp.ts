import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { readUpTo } from "../../net/body.ts";
import type { Span } from "./exporter.ts";

type SdkSpan = Parameters<typeof ProtobufTraceSerializer.serializeRequest>[0][number];

// The numbers of OpenTelemetry's API, which is not worth loading for them.
const KIND = { internal: 0, client: 2 };
const STATUS = { unset: 0, error: 2 };
const SAMPLED = 1;
/** An answer holds a count and one message. */
const ANSWER_BYTES = 64 * 1024;

const timeOf = (ms: number): [number, number] => [Math.floor(ms / 1000), Math.floor((ms % 1000) * 1_000_000)];

/** The body of an OTLP/HTTP request. */
export function encode(spans: Span[], resourceAttributes: Record<string, string>): Uint8Array<ArrayBuffer> {
  // The serializer groups the spans that share these objects.
  const shared = { resource: { attributes: resourceAttributes }, instrumentationScope: { name: "covey" } };
  const finished = spans.map(
    ({ traceId, spanId, parentSpanId, name, isClient, startMs, endMs, attributes, error }) => ({
      ...shared,
      name,
      kind: isClient ? KIND.client : KIND.internal,
      spanContext: () => ({ traceId, spanId, traceFlags: SAMPLED }),
      parentSpanContext: parentSpanId && { traceId, spanId: parentSpanId, traceFlags: SAMPLED },
      startTime: timeOf(startMs),
      endTime: timeOf(endMs),
      status: error ? { code: STATUS.error, message: error.message } : { code: STATUS.unset },
      attributes: error ? { ...attributes, "error.type": error.type } : attributes,
      events: [],
      links: [],
    }),
  );
  return ProtobufTraceSerializer.serializeRequest(finished as unknown as SdkSpan[]) as Uint8Array<ArrayBuffer>;
}

export interface Rejection {
  spans: number;
  reason: string;
}

/** The spans that a collector left out although it answered with success. */
export async function rejectionIn(response: Response): Promise<Rejection | undefined> {
  try {
    const { bytes } = await readUpTo(response, ANSWER_BYTES);
    const { rejectedSpans, errorMessage } = ProtobufTraceSerializer.deserializeResponse(bytes).partialSuccess ?? {};
    return rejectedSpans ? { spans: rejectedSpans, reason: errorMessage || "no reason was given" } : undefined;
  } catch {
    // The status has said that the spans were taken.
    return undefined;
  }
}
