import { defineCall, defineEndpoint } from "../../actor/handlers.ts";
import type { Message } from "../../api/entries.ts";
import type { CompletionEvent, CompletionRequest, Done } from "../../objects/session/requests/completion.ts";
import type { InputMessage } from "../../objects/session/requests/input.ts";
import { Refusal } from "../../refusal.ts";
import type { ResponsePlace } from "./ids.ts";
import type { ResponseSettings } from "./wire.ts";

/** What is fixed when a response is accepted. */
export interface ResponseHead {
  id: string;
  createdAtMs: number;
  settings: ResponseSettings;
}

export interface Snapshot {
  head: ResponseHead;
  progress: "queued" | "in_progress" | Done;
}

export type BranchPoint = ResponsePlace & { sessionKey: string };

export interface NewResponse {
  request: CompletionRequest;
  settings: ResponseSettings;
  /** With `mustBeLatest`, it is refused as `SUPERSEDED` if the conversation has gone on since. */
  previous?: ResponsePlace & { mustBeLatest: boolean };
  /** The response of another session that this one goes on from. */
  branchOf?: BranchPoint;
}

/** The first is `accepted`, which comes again when the Worker connects again. */
export type SessionResponseEvent = CompletionEvent | ({ type: "accepted" } & Snapshot);

/** Takes a `NewResponse`. */
export const createEndpoint = defineEndpoint("/response");
/** Takes a `ResponsePlace`. */
export const followEndpoint = defineEndpoint("/response/follow");

export const readResponse = defineCall<ResponsePlace, Snapshot>("response.read");
export const cancelResponse = defineCall<ResponsePlace, Snapshot>("response.cancel");
export const deleteResponse = defineCall<ResponsePlace, void>("response.delete");
export const readResponseText = defineCall<ResponsePlace, string | undefined>("response.text");
/** The conversation up to the end of a response, and `before` with the ids that its calls have there. */
export const readBranch = defineCall<
  ResponsePlace & { branchKey: string; before: InputMessage[] },
  { history: Message[]; before: InputMessage[] }
>("response.branch");

export const SUPERSEDED = new Refusal(409, "superseded", "The conversation has gone on since that response.");

export function unknownResponse(id: string): Refusal {
  return new Refusal(404, "not_found", `There is no response ${id}.`);
}
