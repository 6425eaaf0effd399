import { z } from "zod";
import type { ConfigPart } from "../../config/part.ts";

declare module "../../config/schema.ts" {
  interface Config {
    capCallbackUrl?: string;
  }
}

const config: ConfigPart = {
  keys: {
    capCallbackUrl: z
      .string()
      .regex(/^(https?:\/\/|\$\{)/, "must be an http or https URL")
      .optional()
      .describe("Gets a signed call at 80% and at 100% of each daily or monthly cap."),
  },
  newKeys: ["capCallbackUrl"],
};

export default config;
