import type { ManifestParams } from "slack-web-api-client";
import type { SetupPlan, SetupReport } from "../../../api/adapter.ts";
import { messageOf, Refusal } from "../../../refusal.ts";
import type { SlackSettings } from "../config/accounts.ts";
import { failed, ok, type Step, todo } from "../setup-steps.ts";
import type { Call } from "./api.ts";
import { SLASH_COMMAND } from "./events.ts";

const SCOPES = [
  "app_mentions:read",
  "channels:history",
  "channels:read",
  "chat:write",
  "commands",
  "files:read",
  "groups:history",
  "groups:read",
  "im:history",
  "mpim:history",
] as const;
/** A bot works without these, but sends no files. */
const FILE_SCOPES = ["files:write", "im:write"] as const;

export async function setUpSlack(settings: SlackSettings, call: Call, { url }: SetupPlan): Promise<SetupReport> {
  const manifest = url ? manifestFor(url) : undefined;
  const text = url
    ? "Create the app from this manifest at https://api.slack.com/apps, or paste it into the app's App Manifest page."
    : "Slack needs a public address for its events. Give one with --public-url to get the app's manifest.";
  const steps: Step[] = [todo(text)];
  if (!hasCredentials(settings)) {
    steps.push(todo("Install the app, set channels.slack.botToken and signingSecret, and run this again."));
    return { steps, manifest };
  }

  const bot = await call("auth.test", {});
  steps.push(ok(`The token is that of @${bot.user} in ${bot.team}.`));
  const granted = bot.headers.get("x-oauth-scopes")?.split(/,\s*/);
  const missing = SCOPES.filter((scope) => granted && !granted.includes(scope));
  if (missing.length) steps.push(failed(`The token lacks the scopes ${missing.join(", ")}.`));
  const wanted = FILE_SCOPES.filter((scope) => granted && !granted.includes(scope));
  if (wanted.length) steps.push(todo(`To send files, add the scopes ${wanted.join(", ")}, and install the app again.`));
  for (const id of Object.keys(settings.channels ?? {})) if (id !== "*") steps.push(await checkChannel(call, id));
  return { steps, manifest };
}

/** They come from the app, which comes from the manifest. So a config may name secrets that cannot be set yet. */
function hasCredentials(settings: SlackSettings): boolean {
  try {
    return Boolean(settings.botToken && settings.signingSecret);
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

async function checkChannel(call: Call, id: string): Promise<Step> {
  try {
    const { channel } = await call("conversations.info", { channel: id });
    return channel?.is_member ? ok(`The bot is in #${channel.name}.`) : todo(`Invite the bot to #${channel?.name}.`);
  } catch (error) {
    return failed(`The channel ${id}: ${messageOf(error)}`);
  }
}

function manifestFor(url: string): ManifestParams {
  return {
    display_information: { name: "Covey" },
    features: {
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
      bot_user: { display_name: "Covey", always_online: true },
      slash_commands: [
        { command: SLASH_COMMAND, url, description: "Run a command", usage_hint: "help | status | stop" },
      ],
    },
    oauth_config: { scopes: { bot: [...SCOPES, ...FILE_SCOPES] } },
    settings: {
      event_subscriptions: {
        request_url: url,
        bot_events: ["app_mention", "message.channels", "message.groups", "message.im", "message.mpim"],
      },
      interactivity: { is_enabled: true, request_url: url },
      socket_mode_enabled: false,
    },
  };
}
