import { z } from "zod";
import { flag, text } from "../../config/keys.ts";
import type { ConfigPart } from "../../config/part.ts";
import { ssrfPolicySchema } from "../../config/sections/shared.ts";

const browserSchema = z.object({
  enabled: z.boolean().default(true).describe("Whether `browser` exists, where there is a browser to drive."),
  evaluateEnabled: z.boolean().default(true).describe("Whether the model may run its own JavaScript in a page."),
  cdpUrl: text("A browser's DevTools address (`http`, `https`, `ws` or `wss`), in place of the built-in one."),
  defaultProfile: text("The entry of `profiles` to use."),
  profiles: z
    .record(z.string(), z.object({ cdpUrl: text("The DevTools address of this profile's browser.") }))
    .optional()
    .describe("Browsers by name, each with its `cdpUrl`."),
  executablePath: text("Under `covey dev`, the browser to start in place of the PATH's."),
  noSandbox: flag("Under `covey dev`, starts Chromium without its sandbox. Under root, that is the default."),
  ssrfPolicy: ssrfPolicySchema.prefault({}),
});

declare module "../../config/schema.ts" {
  interface Config {
    browser: z.infer<typeof browserSchema>;
  }
}

const config: ConfigPart = {
  keys: { browser: browserSchema.prefault({}) },
};

export default config;
