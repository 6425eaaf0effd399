import { defineClasses, type ObjectClasses } from "../durable-objects/classes.ts";
import { createNetwork } from "../durable-objects/network.ts";
import { assemble } from "./assemble.ts";
import type { Env } from "./env.ts";
import type { Extension } from "./extension.ts";
import { createApp } from "./http/app.ts";
import { type Channel, defineChannel } from "./library/channel.ts";
import { type Tool, toCoreTool } from "./library/tool.ts";

export { type Channel, type ChannelAdapter, defineChannel } from "./library/channel.ts";
export { defineTool, type Tool, type ToolContext } from "./library/tool.ts";

/** As much of an `ExecutionContext` as Hono's has too, so that the Worker can be mounted in a Hono app. */
type RequestContext = Pick<ExecutionContext, "waitUntil" | "passThroughOnException" | "props">;

export interface CoveyOptions {
  /** The application's own tools, each from `defineTool`. */
  tools?: readonly Tool[];
  /** Its own chat services, each from `defineChannel`. */
  channels?: readonly Channel[];
  /** Replaces the default list. Each built-in one is `covey/extensions/<name>`. */
  extensions?: readonly Extension[];
}

export interface Covey {
  /** The Worker exports each of these under its name. */
  objects: ObjectClasses;
  worker: { fetch(request: Request, env: unknown, ctx?: RequestContext): Response | Promise<Response> };
}

/** Covey with no extensions but those that are given. */
export function createCovey({ tools = [], channels = [], extensions = [] }: CoveyOptions = {}): Covey {
  if (channels.length > 0 && !extensions.some((extension) => extension.withChannels)) {
    throw new Error("A channel of your own needs the extension covey/extensions/channels.");
  }
  const assembly = assemble([
    ...extensions.map((extension) => extension.withChannels?.(channels.map(defineChannel)) ?? extension),
    { name: "application", tools: tools.map(toCoreTool) },
  ]);
  const app = createApp(createNetwork, assembly);
  return {
    objects: defineClasses(assembly.actors),
    worker: { fetch: (request, env, ctx) => app.fetch(request, env as Env, ctx) },
  };
}
