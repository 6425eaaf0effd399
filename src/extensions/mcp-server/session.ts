import { defineCall, type Handlers } from "../../actor/handlers.ts";
import type { ToolSpec } from "../../models/types.ts";
import type { Session } from "../../objects/session/session.ts";
import { policyOf, specOf } from "../../objects/session/tools/toolbox.ts";
import { httpDenied } from "../../policy/decide.ts";
import { OFFERS } from "./tools.ts";
import { waiting } from "./wait.ts";

/** Those of the served tools that the policy leaves the session. */
export const allowedTools = defineCall<void, ToolSpec[]>("mcp.tools");

export const mcpServerHandlers: Handlers<Session> = [
  ...waiting,

  allowedTools.handle((session: Session) => {
    const policy = policyOf(session);
    return session.parts.tools
      .filter((tool) => OFFERS.has(tool.name) && policy(tool).allowed && !httpDenied(session.config, tool.name))
      .map((tool) => specOf(session, tool));
  }),
];
