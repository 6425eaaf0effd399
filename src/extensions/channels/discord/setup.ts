import type {
  APIApplication,
  RESTGetAPICurrentUserGuildsResult,
  RESTPatchCurrentApplicationJSONBody,
  RESTPutAPIApplicationCommandsJSONBody,
} from "discord-api-types/v10";
import type { SetupPlan, SetupReport } from "../../../api/adapter.ts";
import type { DiscordSettings } from "../config/accounts.ts";
import { failed, ok, type Step, todo } from "../setup-steps.ts";
import type { Call } from "./api.ts";
import { ASK_COMMAND } from "./events.ts";

/** A bot works without it, but sends no files. */
const ATTACH_FILES = 1n << 15n;
const PERMISSIONS = {
  "View Channels": 1n << 10n,
  "Send Messages": 1n << 11n,
  "Create Public Threads": 1n << 35n,
  "Send Messages in Threads": 1n << 38n,
};
const ADMINISTRATOR = 1n << 3n;
/** The application flags for the message content intent: of a verified bot, and of a small one. */
const MESSAGE_CONTENT_FLAGS = (1 << 18) | (1 << 19);

export async function setUpDiscord(settings: DiscordSettings, call: Call, plan: SetupPlan): Promise<SetupReport> {
  const app = await call<APIApplication>("GET", "/applications/@me");
  const steps: Step[] = [ok(`The token is that of ${app.name}.`)];

  const commands = commandsFor(plan);
  await call("PUT", `/applications/${app.id}/commands`, commands);
  steps.push(ok(`Registered ${commands.length} commands.`), await setEndpoint(settings, call, app, plan));

  if (settings.gateway && settings.intents?.messageContent !== false && !(app.flags & MESSAGE_CONTENT_FLAGS)) {
    steps.push(failed("Turn on the Message Content intent on the application's Bot page."));
  }
  const guilds = await call<RESTGetAPICurrentUserGuildsResult>("GET", "/users/@me/guilds");
  const absent = Object.keys(settings.guilds ?? {}).filter((id) => id !== "*" && !guilds.some((it) => it.id === id));
  if (guilds.length === 0 || absent.length) {
    const permissions = Object.values(PERMISSIONS).reduce((all, one) => all | one, ATTACH_FILES);
    const query = `client_id=${app.id}&scope=bot+applications.commands&permissions=${permissions}`;
    steps.push(todo(`Add the bot to your server: https://discord.com/oauth2/authorize?${query}`));
  }
  return { steps: [...steps, ...guilds.map(checkPermissions)] };
}

async function setEndpoint(
  settings: DiscordSettings,
  call: Call,
  app: APIApplication,
  { url }: SetupPlan,
): Promise<Step> {
  if (!url) {
    return settings.gateway && !app.interactions_endpoint_url
      ? ok("Commands come over the Gateway.")
      : todo("Give a public address with --public-url, or use the Gateway with no interactions URL.");
  }
  if (settings.publicKey !== app.verify_key) {
    return failed(`Set channels.discord.publicKey to "${app.verify_key}", and run this again.`);
  }
  await call("PATCH", "/applications/@me", {
    interactions_endpoint_url: url,
  } satisfies RESTPatchCurrentApplicationJSONBody);
  return ok(`Interactions go to ${url}.`);
}

function checkPermissions({ name, permissions }: RESTGetAPICurrentUserGuildsResult[number]): Step {
  const missing = Object.entries(PERMISSIONS).filter(([, bit]) => !(BigInt(permissions) & (bit | ADMINISTRATOR)));
  if (missing.length) return failed(`In ${name} the bot lacks: ${missing.map(([it]) => it).join(", ")}.`);
  return BigInt(permissions) & (ATTACH_FILES | ADMINISTRATOR)
    ? ok(`The bot has its permissions in ${name}.`)
    : todo(`To send files in ${name}, give the bot Attach Files.`);
}

function commandsFor({ commands }: SetupPlan): RESTPutAPIApplicationCommandsJSONBody {
  const all: RESTPutAPIApplicationCommandsJSONBody = [
    {
      name: ASK_COMMAND,
      description: "Send the agent a message",
      options: [
        { type: 3, name: "message", description: "What to say", required: true },
        { type: 11, name: "file", description: "An image or a text file" },
      ],
    },
    ...commands.map(({ name, description }) => ({
      name,
      description: description.slice(0, 100),
      options: [{ type: 3, name: "args", description: "What follows the command" }],
    })),
  ];
  // Only in servers that have the bot, and in its direct chats. Wherever else a user installs it, it cannot post.
  return all.map((command) => ({ ...command, integration_types: [0], contexts: [0, 1] }));
}
