import { type Covey, type CoveyOptions, createCovey as createCore } from "./core.ts";
import { defaultExtensions } from "./extensions/defaults.ts";

export { type Channel, type ChannelAdapter, defineChannel } from "./library/channel.ts";
export { defineTool, type Tool, type ToolContext } from "./library/tool.ts";
export type { Covey, CoveyOptions };

/** Makes a Worker and its Durable Object classes. */
export function createCovey({ extensions = defaultExtensions, ...own }: CoveyOptions = {}): Covey {
  return createCore({ ...own, extensions });
}
