import { packUuid, unpackUuid } from "../../objects/session/tools/client-tools.ts";

/** An id holds all that is needed to find its response, so no index has to list responses. */
export interface ResponsePlace {
  sessionId: string;
  /** The response's first run. */
  runId: string;
}

const ID = /^(resp|msg)_([\w-]{22})([\w-]{22})(?:_\d+)?$/;

export function responseId({ sessionId, runId }: ResponsePlace): string {
  return `resp_${packUuid(sessionId)}${packUuid(runId)}`;
}

export function messageId(response: string, index: number): string {
  return `${response.replace("resp", "msg")}_${index}`;
}

/** The response that an id, of its own or of one of its messages, belongs to. */
export function placeOf(kind: "resp" | "msg", id: string): ResponsePlace | undefined {
  const [, prefix, session = "", run = ""] = ID.exec(id) ?? [];
  return prefix === kind ? { sessionId: unpackUuid(session), runId: unpackUuid(run) } : undefined;
}
