// The commands that choose the session's model and how much it thinks.
import { textParts } from "../../../api/entries.ts";
import { findAgent } from "../../../config/agents.ts";
import { thinkingSchema } from "../../../config/schema.ts";
import { resolveModel } from "../../../models/catalog.ts";
import { lacksKey } from "../../../models/endpoint.ts";
import { Refusal } from "../../../refusal.ts";
import { nearMiss } from "../../../text/near-miss.ts";
import { assertOpen } from "../control.ts";
import { agentModels, sessionModels, sessionThinking } from "../models.ts";
import type { Session } from "../session.ts";
import { askModel, type Command } from "./command.ts";
import { firstWord } from "./parse.ts";

/** The words that take a session's own setting away. */
export const CLEARING = ["default", "reset", "inherit", "clear"];
const LISTED_MODELS = 50;

/** Refuses where Covey's own loop does not run the session, as in an ACP harness. */
export function assertOwnModel(session: Session): void {
  assertOpen(session);
  if (session.runtime)
    throw new Refusal(
      409,
      "other_runtime",
      `This session is run by ${session.runtime.name}, so that has no effect here.`,
    );
}

function isAllowed({ config, tenant, state }: Session, ref: string): boolean {
  const allow = findAgent(config, state.agentId)?.modelPolicy?.allow ?? config.agents.defaults.modelPolicy?.allow ?? [];
  const covers = (entry: string): boolean =>
    entry.endsWith("*") ? ref.startsWith(entry.slice(0, -1)) : (resolveModel(tenant, entry)?.ref ?? entry) === ref;
  return allow.length === 0 || allow.some(covers);
}

/** The models that the config names. A built-in provider takes others too. */
function namedModels(session: Session): string[] {
  const { config, tenant, state } = session;
  const providers = Object.entries({ ...config.models.providers, ...tenant.granted });
  const names = [
    ...agentModels(session, state.agentId),
    ...Object.keys(config.agents.defaults.models ?? {}),
    ...providers.flatMap(([name, { models }]) => models.map(({ id }) => `${name}/${id}`)),
  ];
  return [...new Set(names)].filter((name) => !name.includes("*") && isAllowed(session, name));
}

function modelList(session: Session): string {
  const names = namedModels(session);
  const lines = names.slice(0, LISTED_MODELS).map((name) => {
    const alias = session.config.agents.defaults.models?.[name]?.alias;
    return `- \`${name}\`${alias ? ` (${alias})` : ""}`;
  });
  const more = names.length > lines.length ? [`There are ${names.length - lines.length} more.`] : [];
  return [modelLine(session), ...lines, ...more].join("\n");
}

function modelLine(session: Session): string {
  const { state } = session;
  const [usual, ...fallbacks] = state.models ?? agentModels(session, state.agentId);
  const own = state.modelOverride ? `, in place of \`${usual}\`` : "";
  const after = fallbacks.length > 0 ? ` Fallbacks: ${fallbacks.map((name) => `\`${name}\``).join(", ")}.` : "";
  return `Model: \`${state.modelOverride ?? usual}\`${own}.${after}`;
}

function usableModel(session: Session, typed: string): string {
  const model = typed.length <= 200 && /^[\w./:@+~-]+$/.test(typed) ? resolveModel(session.tenant, typed) : undefined;
  if (!model) {
    const meant = nearMiss(typed, namedModels(session));
    throw new Refusal(
      400,
      "unknown_model",
      `There is no such model. ${meant ? `Did you mean \`${meant}\`?` : "See `/model list`."}`,
    );
  }
  if (!isAllowed(session, model.ref))
    throw new Refusal(403, "forbidden", `\`${model.ref}\` is not in modelPolicy.allow. See \`/model list\`.`);
  if (lacksKey(session.tenant, session.state.agentId, model))
    throw new Refusal(400, "unknown_model", `The provider of \`${model.ref}\` has no key.`);
  return model.ref;
}

export const modelCommand: Command = {
  names: ["model", "models"],
  help: [["/model [name|default|list]", "Show or set the session's model"]],
  run(session, rest, input) {
    assertOwnModel(session);
    const [typed, after] = firstWord(rest);
    const word = typed.toLowerCase();
    if (word === "list" || /^\s*\/models/i.test(input.text)) return modelList(session);
    if (word === "" || word === "status") return modelLine(session);
    const text = /^(?:-s|--session)$/.test(after) ? "" : after;
    if (/^--?[a-z]/.test(text)) return "`/model` changes only this session. An agent's default is set in the config.";
    const model = CLEARING.includes(word) ? undefined : usableModel(session, typed);
    if (text) {
      const once = model ?? (session.state.models ?? agentModels(session, session.state.agentId))[0];
      askModel(session, input, textParts(text), { model: once });
      return `That message goes to \`${once}\`.`;
    }
    session.update({ modelOverride: model });
    return `The model is now \`${model ?? sessionModels(session)[0]}\`.`;
  },
};

const LEVEL_WORDS = new Map([
  ["on", "low"],
  ["none", "off"],
  ["min", "minimal"],
  ["med", "medium"],
  ["x-high", "xhigh"],
  ["extra-high", "xhigh"],
  ["auto", "adaptive"],
]);

export const thinkCommand: Command = {
  names: ["think", "thinking", "t"],
  help: [["/think [level|default]", "Show or set how much the model thinks"]],
  run(session, rest, input) {
    assertOwnModel(session);
    const [typed, text] = firstWord(rest);
    const word = typed.toLowerCase();
    const thinking = thinkingSchema.safeParse(LEVEL_WORDS.get(word) ?? word).data;
    const current = (): string => sessionThinking(session) ?? "the model's default";
    if (!thinking && (!CLEARING.includes(word) || text)) {
      const levels = `The levels are ${thinkingSchema.options.join(", ")} and default.`;
      return word ? `Nothing was changed or sent. ${levels}` : `Thinking: ${current()}. ${levels}`;
    }
    if (text) {
      askModel(session, input, textParts(text), { thinking });
      return `Thinking is ${thinking} for that message.`;
    }
    session.update({ thinking });
    return `Thinking is now ${thinking ?? current()}.`;
  },
};
