import { type Covey, type CoveyOptions, createCovey as createCore } from "./core.ts";
import { defaultExtensions } from "./extensions/defaults.ts";

export * from "./core.ts";

/** Makes a Worker and its Durable Object classes. */
export function createCovey({ extensions = defaultExtensions, ...own }: CoveyOptions = {}): Covey {
  return createCore({ ...own, extensions });
}
