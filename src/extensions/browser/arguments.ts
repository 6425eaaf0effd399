import { z } from "zod";
import { limits } from "../../limits/index.ts";
import { browserLimits } from "./limits.ts";

const text = z.string().optional();
const flag = z.boolean().optional();
const milliseconds = z.number().min(0).max(browserLimits.browserWaitMs).optional();

const act = z.object({
  kind: z.enum(["click", "type", "press", "hover", "select", "fill", "wait", "evaluate", "resize", "close"]).optional(),
  targetId: text.describe("The tab. The default is the one used last."),
  ref: text.describe("An element's ref from a snapshot, such as e12."),
  selector: text.describe("A CSS selector, in place of a ref."),
  text: text.describe("type: the field's new text. wait: text that is to appear."),
  submit: flag.describe("type: press Enter afterwards."),
  doubleClick: flag,
  key: text.describe("press: such as Enter or Control+a."),
  values: z.array(z.string()).optional().describe("select: the options, by value or label."),
  fields: z
    .array(z.object({ ref: z.string(), value: z.union([z.string(), z.number(), z.boolean()]).default("") }))
    .max(limits.editsPerCall)
    .optional()
    .describe("fill: a value for each field; true or false for a checkbox."),
  textGone: text.describe("wait: text that is to go away."),
  timeMs: milliseconds.describe("wait: a fixed time."),
  fn: text.describe("evaluate: a JavaScript function, which is given the element, or an expression."),
  width: z.int().min(0).max(4096).optional(),
  height: z.int().min(0).max(4096).optional(),
  timeoutMs: milliseconds,
});
export type Act = z.infer<typeof act>;

const ACTIONS = [
  "open",
  "navigate",
  "snapshot",
  "text",
  "screenshot",
  "act",
  "dialog",
  "console",
  "tabs",
  "focus",
  "close",
  "status",
  "start",
  "stop",
] as const;

export const browserArguments = act.extend({
  action: z.enum(ACTIONS),
  url: z.string().max(limits.urlChars).optional().describe("open, navigate: where to go."),
  targetUrl: z.string().max(limits.urlChars).optional().describe("Another name for url."),
  interactive: flag.describe("snapshot: only what can be acted on."),
  query: text.describe("snapshot: only the lines that have all of these words."),
  maxChars: z.int().min(0).optional().describe("snapshot, text: cut after this many characters."),
  fullPage: flag.describe("screenshot: more than what is in view."),
  type: z.enum(["png", "jpeg"]).optional().describe("screenshot: the format."),
  accept: flag.describe("dialog: whether to accept the next one."),
  promptText: text.describe("dialog: the answer to a prompt."),
  request: act.optional().describe("act: its parameters, which may also be given beside action."),
});
export type BrowserArguments = z.infer<typeof browserArguments>;
