import type { AssistantPart, Message, Usage } from "../api/entries.ts";
import type { ThinkingLevel } from "../config/schema.ts";

/** USD for a million tokens. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** The rates of a whole call whose prompt is longer than `aboveTokens`, in rising order. */
  tiers?: (Price & { aboveTokens: number })[];
}

/** What the turn loop knows of a model. It holds no credential. */
export interface ModelInfo {
  /** `provider/model`, with any alias resolved. */
  ref: string;
  provider: string;
  id: string;
  contextWindow: number;
  maxTokens: number;
  cost?: Price;
  payer: "tenant" | "operator";
  /** It reads a PDF as it is, pictures included. */
  takesPdf?: true;
}

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema for an object. */
  parameters: Record<string, unknown>;
}

/** How a caller wants the model to pick its words, under the names that the providers' SDKs use. */
export interface Sampling {
  temperature?: number;
  topP?: number;
  stopSequences?: string[];
  seed?: number;
  presencePenalty?: number;
  frequencyPenalty?: number;
}

export interface ModelRequest {
  model: ModelInfo;
  /** Whose credentials to use. */
  agentId: string;
  /** The same in every step of a session, so that providers can cache it. */
  system: string;
  messages: Message[];
  /** What changes from step to step. It is sent last, in the user's role, and never cached. */
  reminder?: string;
  tools: ToolSpec[];
  /** Asks the provider to let the model answer only with tool calls. Not every one can. */
  mustCallTool?: boolean;
  thinking?: ThinkingLevel;
  sampling?: Sampling;
  /** A ceiling on all output, thinking included. */
  maxOutputTokens: number;
  /** Names the conversation to providers that route by it for caching. */
  cacheKey: string;
  signal: AbortSignal;
  onText?: (delta: string) => void;
}

export interface ModelFailure {
  ok: false;
  /** `retryable` may pass by itself; `context` needs a shorter prompt; `final` needs a person or another model. */
  kind: "retryable" | "context" | "final" | "aborted";
  /** Names the provider and its reason. Free of secrets. */
  message: string;
  retryAfterMs?: number;
  /** A 429 that will pass: too much is being asked at once. */
  isRateLimit?: true;
  /** True when the provider cannot have charged for the call: it was never sent, or refused with a status. */
  unbilled: boolean;
}

/** `unsupported` names the settings that were left out of the call, because the model does not take them. */
export type ModelReply =
  { ok: true; parts: AssistantPart[]; usage: Usage; cutOff: boolean; unsupported?: string[] } | ModelFailure;
