import { SSE_HEADERS, SSE_KEEP_ALIVE } from "../../actor/stream.ts";
import { NO_USAGE } from "../../api/entries.ts";
import type { AppContext } from "../../http/context.ts";
import { UNREACHABLE, warnOfAnswer } from "../../http/openai/outcome.ts";
import { streamText } from "../../http/stream-text.ts";
import type { Done } from "../../objects/session/requests/completion.ts";
import type { ClientCall } from "../../objects/session/tools/client-tools.ts";
import { messageId } from "./ids.ts";
import { callItem, hasMessage, messageItem, textPart, toResponse } from "./output.ts";
import type { SessionResponseEvent, Snapshot } from "./protocol.ts";
import type { OutputItem, ResponseEvent } from "./wire.ts";

export type SessionEvents = AsyncGenerator<SessionResponseEvent | undefined>;

type WithoutNumber<Event> = Event extends unknown ? Omit<Event, "sequence_number"> : never;
type Event = WithoutNumber<ResponseEvent>;

/** Makes the events of a response's items. Each model call that says anything has a message of its own. */
class Output {
  readonly items: OutputItem[] = [];
  readonly #responseId: string;
  /** What has been sent of the open message. */
  #text: string | undefined;
  #isNewCall = false;

  constructor(responseId: string) {
    this.#responseId = responseId;
  }

  startCall(): void {
    this.#isNewCall = true;
  }

  *write(delta: string): Generator<Event> {
    if (this.#isNewCall) yield* this.#closeMessage("completed");
    this.#isNewCall = false;
    const place = this.#place();
    if (this.#text === undefined) {
      const item = messageItem(place.item_id, "in_progress", []);
      yield { type: "response.output_item.added", output_index: place.output_index, item };
      yield { type: "response.content_part.added", ...place, part: textPart("") };
    }
    this.#text = (this.#text ?? "") + delta;
    if (delta) yield { type: "response.output_text.delta", ...place, delta, logprobs: [] };
  }

  /** Sends what the deltas have left out of the answer, and then its calls. */
  *finish(done: Done): Generator<Event> {
    if (hasMessage(done)) {
      const sent = this.#text ?? "";
      this.#isNewCall = !done.text.startsWith(sent.trimEnd());
      yield* this.write(this.#isNewCall ? done.text : done.text.slice(sent.length));
    }
    yield* this.#closeMessage(done.error || done.cutOff ? "incomplete" : "completed");
    for (const call of done.toolCalls ?? []) yield* this.#call(call);
  }

  #place(): { item_id: string; output_index: number; content_index: number } {
    const index = this.items.length;
    return { item_id: messageId(this.#responseId, index), output_index: index, content_index: 0 };
  }

  *#closeMessage(status: OutputItem["status"]): Generator<Event> {
    const text = this.#text;
    if (text === undefined) return;
    const place = this.#place();
    const item = messageItem(place.item_id, status, [textPart(text)]);
    this.#text = undefined;
    this.items.push(item);
    yield { type: "response.output_text.done", ...place, text, logprobs: [] };
    yield { type: "response.content_part.done", ...place, part: textPart(text) };
    yield { type: "response.output_item.done", output_index: place.output_index, item };
  }

  *#call(call: ClientCall): Generator<Event> {
    const item = callItem(call);
    const output_index = this.items.push(item) - 1;
    const place = { item_id: item.id, output_index };
    yield { type: "response.output_item.added", output_index, item: { ...item, status: "in_progress", arguments: "" } };
    yield { type: "response.function_call_arguments.delta", ...place, delta: item.arguments };
    yield { type: "response.function_call_arguments.done", ...place, arguments: item.arguments };
    yield { type: "response.output_item.done", output_index, item };
  }
}

/** `undefined` is a sign of life. */
async function* eventsOf(c: AppContext, { head }: Snapshot, events: SessionEvents): AsyncGenerator<Event | undefined> {
  const started = toResponse(c, { head, progress: "in_progress" });
  yield { type: "response.created", response: started };
  yield { type: "response.in_progress", response: started };
  const output = new Output(head.id);
  let done: Done = { type: "done", text: "", usage: NO_USAGE, error: UNREACHABLE };
  try {
    for await (const event of events) {
      if (event?.type === "start") output.startCall();
      else if (event?.type === "delta") yield* output.write(event.text);
      else if (event?.type === "done") done = event;
      else yield undefined;
    }
  } catch {
    // The status has been sent, so the failure has to be told in the last event.
  }
  yield* output.finish(done);
  warnOfAnswer(c, done);
  const { warnings } = c.var;
  const response = { ...toResponse(c, { head, progress: done }), output: output.items };
  const type = done.error ? "response.failed" : done.cutOff ? "response.incomplete" : "response.completed";
  yield { type, response: { ...response, ...(warnings.length > 0 && { warnings }) } };
}

/** `response.created` and `response.in_progress`, with which every stream of a response begins. */
const OPENING_EVENTS = 2;

/**
 * Deltas are not stored, so a stream's numbers say nothing of how much text its client has. One that has had any output
 * gets only the last event, which holds all of it, and so is never sent a piece twice.
 */
async function* numbered(events: AsyncGenerator<Event | undefined>, after: number): AsyncGenerator<string> {
  let count = 0;
  for await (const event of events) {
    if (!event) {
      yield SSE_KEEP_ALIVE;
      continue;
    }
    const number = count++;
    const isLast = number >= OPENING_EVENTS && "response" in event;
    if (after < OPENING_EVENTS ? number > after : isLast)
      yield `event: ${event.type}\ndata: ${JSON.stringify({ ...event, sequence_number: Math.max(number, after + 1) })}\n\n`;
  }
  yield "data: [DONE]\n\n";
}

/** `after` is the number of the last event that the client has had. */
export function streamedResponse(c: AppContext, accepted: Snapshot, events: SessionEvents, after = -1): Response {
  return streamText(numbered(eventsOf(c, accepted, events), after), SSE_HEADERS["content-type"]);
}
