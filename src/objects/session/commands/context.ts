// The commands that show what the model is sent, and make it shorter.
import { withTimeout } from "../../../actor/time.ts";
import { textParts } from "../../../api/entries.ts";
import { limits } from "../../../limits/index.ts";
import { acceptMessage } from "../control.ts";
import type { Session } from "../session.ts";
import { declareTools } from "../tools/declare.ts";
import { knownTools, policyOf } from "../tools/toolbox.ts";
import { CHARS_PER_TOKEN, loadContext, tokensOf } from "../turn/context.ts";
import { promptFiles, systemPrompt } from "../turn/prompt.ts";
import { promptFilesOf, refreshPromptFiles } from "../turn/prompt-files.ts";
import { currentModel } from "../turn/think.ts";
import type { Command } from "./command.ts";
import { assertOwnModel } from "./settings.ts";

const tokensIn = (text: string): number => Math.ceil(text.length / CHARS_PER_TOKEN);

function fileLines(session: Session): string[] {
  const files = promptFilesOf(session);
  return promptFiles(session).flatMap((name) => (files[name]?.trim() ? `  - ${name}: ${tokensIn(files[name])}` : []));
}

export const contextCommand: Command = {
  names: ["context"],
  help: [["/context [detail]", "Show what fills the model's context"]],
  async run(session, rest, { route }) {
    assertOwnModel(session);
    const view = rest.toLowerCase();
    if (!["", "list", "detail"].includes(view)) return "Use `/context`, or `/context detail`.";
    const model = currentModel(session);
    if (typeof model === "string") return `There is no model \`${model}\`. Choose one with \`/model\`.`;
    const known = await withTimeout(session.host, limits.commandWaitMs, (signal) => knownTools(session, signal));
    await refreshPromptFiles(session);
    const policy = policyOf(session, model, route);
    const tools = declareTools(
      session,
      known.filter((tool) => policy(tool).allowed),
      model,
    );
    const context = loadContext(session);
    const system = tokensIn(systemPrompt(session, new Set(tools.map(({ name }) => name))));
    const [schemas, messages] = [tokensIn(JSON.stringify(tools)), tokensOf(context)];
    const { contextTokens, compacted } = session.state;
    return [
      `About ${system + schemas + messages} of the ${model.contextWindow} tokens of \`${model.ref}\`:`,
      `- System prompt: ${system}`,
      ...fileLines(session),
      `- Tools (${tools.length}): ${schemas}`,
      ...(view === "detail" ? tools.map((tool) => `  - \`${tool.name}\`: ${tokensIn(JSON.stringify(tool))}`) : []),
      `- Messages (${context.length}${compacted ? ", the first a summary" : ""}): ${messages}`,
      ...(contextTokens > 0 ? ["", `The provider counted ${contextTokens} in the latest call.`] : []),
    ].join("\n");
  },
};

const COMPACTING = "[Runtime] A person had the conversation before this summarised. That needs no answer.";

/** It is a run, so that it waits its turn, survives a restart and counts against caps like any model call. */
export const compactCommand: Command = {
  names: ["compact"],
  help: [["/compact [instructions]", "Replace the conversation so far with a summary"]],
  forTokens: (rest) => rest === "",
  run(session, rest, { route }) {
    assertOwnModel(session);
    if (rest.length > limits.taskChars) return `The instructions may have ${limits.taskChars} characters.`;
    const { full, suspended } = session.tenant;
    if (full || suspended) return full ?? "This service is suspended.";
    const isBusy = session.run !== undefined;
    if (!isBusy && !loadContext(session).some(({ role }) => role === "assistant"))
      return "There is nothing to compact.";
    const message = { role: "user" as const, parts: textParts(COMPACTING), source: { kind: "runtime" as const } };
    acceptMessage(session, { message, route, extras: { compact: { instructions: rest } } });
    return isBusy ? "The conversation will be compacted after this turn." : "Compacting the conversation.";
  },
};
