// `covey/client`. It uses only what Node, browsers and Workers share, and imports nothing of the service.
export { Covey, TaskError } from "./covey.ts";
export { CoveyError } from "./errors.ts";
export type { Events } from "./events.ts";
export type * from "./generated.ts";
export type { Page, Pages } from "./pages.ts";
export type { Schema } from "./schema.ts";
export type { KeyedOptions, Options, Settings, Warning } from "./transport.ts";
export { LATER, SignatureError, serveTools, type Tool, ToolError, tool, verifyCallback } from "./webhooks.ts";
