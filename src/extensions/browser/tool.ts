import { defineTool, errorResult } from "../../objects/session/tools/tool.ts";
import { browserArguments } from "./arguments.ts";
import { chooseEndpoint } from "./endpoint.ts";
import { browserLimits } from "./limits.ts";
import { unusedArguments } from "./unused.ts";

export const browserTool = defineTool({
  name: "browser",
  description:
    "Drive a real browser, for pages that need JavaScript or input. open gives a tab and a snapshot: an outline " +
    "in which each control has a ref. Then act with a kind and a ref, and take a new snapshot to see the effect. " +
    `text gives the page's prose. You have your own cookies and up to ${browserLimits.browserTabs} tabs.`,
  brief: { description: "Drive a real browser, for pages that need JavaScript or input.", parameters: ["url"] },
  parameters: browserArguments,
  warnings: unusedArguments,
  available: (session) => chooseEndpoint(session) !== undefined,
  // A restart closes the tabs, so only an action that needs none can be done again.
  repeatable: ({ action }) => ["open", "status", "start", "stop", "tabs"].includes(action),
  async execute({ request, ...given }, { session, signal }) {
    const args = { ...given, url: given.url ?? given.targetUrl, ...request };
    const endpoint = chooseEndpoint(session);
    if (!endpoint) return errorResult("There is no browser to drive.");
    if (args.action === "act" && args.kind === "evaluate" && !session.config.browser.evaluateEnabled)
      return errorResult("browser.evaluateEnabled is off in the config.", "forbidden");
    const { runAction } = await import("./actions.ts");
    return runAction(session, endpoint, args, signal);
  },
});
