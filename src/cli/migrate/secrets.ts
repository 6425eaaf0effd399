import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse } from "dotenv";
import { isTable, setDefault, type Table, valueAt } from "../../config/document.ts";
import type { LoadedConfig } from "../../config/load.ts";
import { nameOfRef } from "../../config/references.ts";
import { BUILT_IN } from "../../models/built-in.ts";
import { messageOf } from "../../refusal.ts";
import { readText } from "./files.ts";
import type { Note } from "./note.ts";
import { findSecretRefs, type RefContext, resolveSecretRef } from "./secret-refs.ts";

type Variables = RefContext["variables"];

/** Where OpenClaw looks when a channel's config has no token. */
const CHANNEL_TOKENS = [
  ["telegram", "botToken", "TELEGRAM_BOT_TOKEN"],
  ["discord", "token", "DISCORD_BOT_TOKEN"],
  ["slack", "botToken", "SLACK_BOT_TOKEN"],
] as const;

/** The variables that the folder defines: in `.env`, and under that in the config's `env`. */
export function folderVariables(folder: string, document: Table): Variables {
  const blocks = [document.env, valueAt(document, ["env", "vars"])].filter(isTable);
  const inline = blocks.flatMap((block) => Object.entries(block)).filter(([, value]) => typeof value === "string");
  const file = join(folder, ".env");
  return { ...(Object.fromEntries(inline) as Variables), ...(existsSync(file) ? parse(readText(file)) : {}) };
}

export function nameChannelTokens(document: Table, variables: Variables): Note[] {
  return CHANNEL_TOKENS.flatMap(([channel, key, name]) => {
    const isSet = variables[name] && setDefault(valueAt(document, ["channels", channel]), [key], `\${${name}}`);
    return isSet ? { subject: `channels.${channel}.${key}`, note: `Set to \${${name}}, where OpenClaw found it.` } : [];
  });
}

/** The values of the secrets that the config needs and does not hold itself. `own` names the folder's variables. */
export function gatherSecrets(
  loaded: LoadedConfig,
  context: RefContext,
  own: string[],
): { secrets: Record<string, string>; lost: Note[] } {
  const refs = new Map(findSecretRefs(context.document).map((ref) => [nameOfRef(ref), ref]));
  const secrets: Record<string, string> = {};
  const lost: Note[] = [];
  for (const name of new Set([...loaded.secretNames, ...impliedNames(loaded, own)])) {
    const ref = refs.get(name);
    try {
      const value = ref && ref.source !== "env" ? resolveSecretRef(ref, context) : variable(name, loaded, context);
      if (value !== loaded.secrets[name]) secrets[name] = value;
    } catch (error) {
      lost.push({ subject: `secret ${name}`, note: `${messageOf(error)} Set it with: covey secrets set ${name}` });
    }
  }
  return { secrets, lost };
}

function variable(name: string, loaded: LoadedConfig, { variables }: RefContext): string {
  const value = (Object.hasOwn(variables, name) && variables[name]) || loaded.secrets[name];
  if (!value || value === `\${${name}}`)
    throw new Error("It is not in the environment, in .env or in the config's env.");
  return value;
}

/** Secrets that Covey reads by their usual names. The shell's are taken only for a provider that an agent uses. */
function impliedNames({ config }: LoadedConfig, own: string[]): string[] {
  const agents = JSON.stringify(config.agents);
  const hasKey = (name: string) => config.models.providers[name]?.apiKey || agents.includes(`"provider":"${name}"`);
  const providers = [...BUILT_IN].filter(([name, { secret }]) => {
    const isNeeded = name !== "ollama" && agents.includes(`"${name}/`) && !hasKey(name);
    return isNeeded || own.includes(secret);
  });
  const search = ["BRAVE_API_KEY", "SEARXNG_BASE_URL", "MISTRAL_API_KEY", "VOYAGE_API_KEY"].filter((name) =>
    own.includes(name),
  );
  return [...providers.map(([, { secret }]) => secret), ...search];
}
