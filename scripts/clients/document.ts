import type { Network } from "../../src/actor/host.ts";
import { assemble } from "../../src/assemble.ts";
import { defaultExtensions } from "../../src/extensions/defaults.ts";
import { createApp } from "../../src/http/app.ts";
import { describe } from "../../src/http/openapi/document.ts";
import type { Document } from "../../src/http/openapi/names.ts";

/** What the built-in Worker serves at /openapi.json. Describing the routes reaches no object. */
export function builtInDocument(): Document {
  return describe(createApp(() => ({}) as Network, assemble(defaultExtensions)));
}
