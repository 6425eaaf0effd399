import type { LanguageModelV4CallOptions, LanguageModelV4FunctionTool } from "@ai-sdk/provider";
import type { AssistantPart } from "../../api/entries.ts";
import type { ThinkingLevel } from "../../config/schema.ts";
import type { Listing } from "../catalog.ts";
import type { Connection } from "../connection.ts";
import type { Endpoint } from "../endpoint.ts";
import { type Dialect, toPrompt } from "../prompt.ts";
import type { Finish, ModelStream } from "../reply.ts";
import { portableSchema } from "../tool-schema.ts";
import type { ModelRequest } from "../types.ts";

export interface Call {
  request: ModelRequest;
  listing: Listing;
  endpoint: Endpoint;
  connection: Connection;
  ai: Ai | undefined;
}

/** One protocol. Each file of this folder that speaks one exports these. */
export interface Api {
  open(call: Call): Promise<ModelStream>;
  /** Adds to a reply what the provider gave only at the end of its stream. */
  complete?(parts: AssistantPart[], finish: Finish): AssistantPart[];
}

export type CallOptions = Omit<LanguageModelV4CallOptions, "tools"> & {
  maxOutputTokens: number;
  tools?: LanguageModelV4FunctionTool[];
};

export function thinkingLevel({ request, listing }: Call): ThinkingLevel | undefined {
  return listing.entry.reasoning === false ? undefined : request.thinking;
}

/** The level in the SDKs' words. They fit it to what each model has. */
export function sdkReasoning(call: Call): LanguageModelV4CallOptions["reasoning"] {
  const level = thinkingLevel(call);
  if (level === "adaptive") return undefined;
  return level === "off" ? "none" : level;
}

/** The nearest of the three efforts that every server with such a setting knows. */
export function basicEffort(level: ThinkingLevel | undefined): "low" | "medium" | "high" | undefined {
  if (level === undefined || level === "off" || level === "adaptive") return undefined;
  if (level === "minimal") return "low";
  return level === "xhigh" || level === "max" ? "high" : level;
}

export function callOptions({ request, listing, connection }: Call, dialect: Dialect): CallOptions {
  const tools = listing.entry.compat?.supportsTools === false ? [] : request.tools;
  return {
    ...request.sampling,
    prompt: toPrompt(request, listing.entry, dialect),
    tools: tools.length
      ? tools.map(({ name, description, parameters }) => ({
          type: "function",
          name,
          description,
          inputSchema: portableSchema(parameters),
        }))
      : undefined,
    ...(request.mustCallTool && tools.length > 0 && { toolChoice: { type: "required" } }),
    maxOutputTokens: Math.floor(Math.min(request.maxOutputTokens, request.model.maxTokens)),
    abortSignal: connection.signal,
  };
}
