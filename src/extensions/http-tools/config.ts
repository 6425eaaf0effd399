import { z } from "zod";
import { isTable, type Remark, type Table, valueAt } from "../../config/document.ts";
import { mapOf } from "../../config/keys.ts";
import type { ConfigPart } from "../../config/part.ts";
import { messageOf } from "../../refusal.ts";
import { assertUsable } from "../../text/output-schema.ts";
import { canonicalName, isBuiltInTool } from "../../text/tool-names.ts";
import { httpToolLimits } from "./limits.ts";

const PATH = ["tools", "http"];

const parameters = z.record(z.string(), z.unknown()).superRefine((schema, context) => {
  if ((schema.type ?? "object") !== "object") context.addIssue('must have the type "object"');
  try {
    assertUsable(schema, "The schema");
  } catch (error) {
    context.addIssue(messageOf(error));
  }
});

const seconds = (mostMs: number) =>
  z
    .number()
    .min(1)
    .max(mostMs / 1000);

const httpTool = z.object({
  url: z
    .string()
    .regex(/^(https?:\/\/|\$\{)/, "must be an http or https URL")
    .describe("Gets each call as a signed `POST`."),
  description: z.string().min(1).describe("Tells the model what the tool does, and when to use it."),
  parameters: parameters
    .default({})
    .describe(
      "A JSON Schema for the arguments. A call that does not fit is not sent. Optional fields that the model left empty are left out.",
    ),
  repeatable: z
    .boolean()
    .default(false)
    .describe(
      "Whether a call may be sent again, under the same `callId`, after a 429, a 5xx, a timeout or a restart. Otherwise it is sent once at most.",
    ),
  parallel: z.boolean().default(false).describe("Whether it may run beside other such calls of one step."),
  timeoutSeconds: seconds(httpToolLimits.httpToolTimeoutMs).default(60).describe("The time to answer the request."),
  deadlineSeconds: seconds(httpToolLimits.httpToolDeadlineMs)
    .default(7 * 86_400)
    .describe("The time to post the result after a 202. The model is then told that none came."),
  headers: mapOf(z.string(), "Sent with every request, such as `Authorization`."),
  secret: z.string().default("${CALLBACK_SECRET}").describe("Signs the requests."),
});
export type HttpToolConfig = z.infer<typeof httpTool>;

function whyBadName(name: string, earlier: string[]): string | undefined {
  if (name.includes("__")) return "has __ in its name, which marks the tools of MCP servers. Choose another name.";
  if (!/^[A-Za-z][\w-]{0,63}$/.test(name))
    return "cannot name a tool. Use up to 64 letters, digits, - and _, starting with a letter.";
  if (isBuiltInTool(name)) return "is the name of a built-in tool. Choose another name.";
  const twin = earlier.find((other) => canonicalName(other) === canonicalName(name));
  return twin && `differs from ${twin} only in letter case, so no policy could tell them apart.`;
}

function badNames(document: Table): Remark[] {
  const tools = valueAt(document, PATH);
  // An entry with no address is no tool. An earlier release accepted it, and it is left out with a warning.
  const names = isTable(tools) ? Object.keys(tools).filter((name) => valueAt(tools, [name, "url"])) : [];
  if (names.length > httpToolLimits.httpTools)
    return [{ path: PATH, message: `has more than ${httpToolLimits.httpTools} tools.` }];
  return names.flatMap((name, index) => {
    const message = whyBadName(name, names.slice(0, index));
    return message ? { path: [...PATH, name], message } : [];
  });
}

declare module "../../config/schema.ts" {
  interface ToolsConfig {
    http?: Record<string, HttpToolConfig>;
  }
}

const config: ConfigPart = {
  tools: { http: mapOf(httpTool, "The application's own tools, by name. See [The app's tools](app-tools.md).") },
  // With the first, a wrong value costs one tool and not all of them.
  newKeys: ["tools.http.*", "tools.http"],
  refuse: badNames,
};

export default config;
