import { defineCell } from "../../actor/db.ts";
import { type Delivery, defineCourier, type Handlers } from "../../actor/handlers.ts";
import { checking } from "../../actor/maintenance.ts";
import { withTimeout } from "../../actor/time.ts";
import { fillSecrets, hideSecrets } from "../../config/secrets.ts";
import { limits } from "../../limits/index.ts";
import { guardedFetch } from "../../net/fetch.ts";
import type { Session } from "../../objects/session/session.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { type Otel, tracing } from "./config.ts";
import { tracesLimits } from "./limits.ts";
import type { Rejection } from "./otlp.ts";

/** It is stored until it has been sent. */
export interface Span {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  isClient?: boolean;
  startMs: number;
  endMs: number;
  attributes: Record<string, string | number | string[] | undefined>;
  error?: { type: string; message?: string };
}

/** The spans that wait for others to share a request. Every run ends, and sends them, so they need no timer. */
const waiting = defineCell<Span[]>("traces.waiting");
/** Why the latest spans were given up. */
const lastError = defineCell<string>("traces.error");
const courier = defineCourier<Span[]>("traces.export");

const BATCH_CHARS = 24_000;
const BATCH_MS = 5000;
const REASON_CHARS = 300;
/** The statuses after which OTLP asks for a retry. */
const RETRYABLE = [429, 502, 503, 504];

export function addSpan(session: Session, span: Span): void {
  const spans = [...(session.db.get(waiting) ?? []), span];
  session.db.set(waiting, spans);
  if (span.endMs - (spans[0] as Span).endMs >= BATCH_MS || JSON.stringify(spans).length >= BATCH_CHARS) flush(session);
}

export function flush(session: Session): void {
  const spans = session.db.get(waiting);
  if (!spans) return;
  session.post("traces", courier, spans);
  session.db.set(waiting, undefined);
}

function urlOf({ tenant }: Session, { tracesEndpoint, endpoint = "" }: Otel): string {
  if (tracesEndpoint) return fillSecrets(tracesEndpoint, tenant);
  const [, base, query] = /^([^?#]*)(.*)$/s.exec(fillSecrets(endpoint, tenant)) as string[];
  return `${base?.replace(/(\/v1\/(traces|metrics|logs))?\/?$/, "")}/v1/traces${query}`;
}

interface Answer {
  response: Response;
  rejection?: Rejection;
}

async function send(session: Session, otel: Otel, spans: Span[], signal: AbortSignal): Promise<Answer> {
  const { tenant } = session;
  const { encode, rejectionIn } = await import("./otlp.ts");
  const headers = new Headers(Object.entries(otel.headers ?? {}).map(([name, it]) => [name, fillSecrets(it, tenant)]));
  headers.set("content-type", "application/x-protobuf");
  const body = encode(spans, { "service.name": otel.serviceName ?? "covey", "covey.tenant": tenant.id });
  const post = guardedFetch({ allowPrivate: tenant.allowPrivateUrls });
  const response = await post(urlOf(session, otel), { method: "POST", headers, body, signal, redirect: "manual" });
  if (response.ok && response.headers.get("content-type")?.includes("protobuf"))
    return { response, rejection: await rejectionIn(response) };
  await response.body?.cancel();
  return { response };
}

function giveUp(session: Session, { spans, reason }: Rejection): Delivery {
  const error = hideSecrets(reason, session.tenant).slice(0, REASON_CHARS).toWellFormed();
  session.log("warn", "traces.dropped", { spans, error });
  return { retry: false, record: () => session.db.set(lastError, error) };
}

async function deliver(session: Session, spans: Span[]): Promise<Delivery> {
  const { db, host } = session;
  const otel = tracing(session.config);
  if (!otel) return { retry: false };
  const answer = await withTimeout(host, limits.deliveryTimeoutMs / 2, (signal) =>
    send(session, otel, spans, signal),
  ).catch((error: unknown) => ({ error }));
  if (!("error" in answer) && answer.response.ok) {
    // OTLP forbids sending a batch again that was taken in part.
    if (answer.rejection) return giveUp(session, answer.rejection);
    return { retry: false, record: () => db.set(lastError, undefined) };
  }
  const mayPass = "error" in answer ? !(answer.error instanceof Refusal) : RETRYABLE.includes(answer.response.status);
  const leftMs = (spans.at(-1) as Span).endMs + tracesLimits.spanRetryMs - host.now();
  if (mayPass && leftMs > 0) {
    const askedMs = "error" in answer ? 0 : Number(answer.response.headers.get("retry-after")) * 1000;
    return { retry: true, afterMs: askedMs > 0 ? Math.min(askedMs, leftMs) : undefined };
  }
  const reason = "error" in answer ? messageOf(answer.error) : `HTTP ${answer.response.status}`;
  return giveUp(session, { spans: spans.length, reason });
}

export const exporting: Handlers<Session> = [
  courier.handle(deliver),
  checking.handle((session: Session, { fix, findings }) => {
    const error = tracing(session.config) && session.db.get(lastError);
    if (error)
      findings.push({ problem: `Spans were lost, since the collector did not take them: ${error}`, fixed: fix });
    if (fix) session.db.set(lastError, undefined);
  }),
];
