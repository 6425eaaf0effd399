import type { SetupPlan, SetupReport } from "../../../api/adapter.ts";
import { messageOf } from "../../../refusal.ts";
import type { TelegramSettings } from "../config/accounts.ts";
import { failed, ok, type Step, todo } from "../setup-steps.ts";
import { type Call, UPDATE_TYPES, webhookSecretOf } from "./api.ts";

export async function setUpTelegram(settings: TelegramSettings, call: Call, plan: SetupPlan): Promise<SetupReport> {
  const bot = await call((api) => api.getMe());
  const steps: Step[] = [ok(`The token is that of @${bot.username}.`)];

  const commands = plan.commands
    .filter(({ name }) => /^[a-z0-9_]{1,32}$/.test(name))
    .map(({ name, description }) => ({ command: name, description: description.slice(0, 256) }));
  await call((api) => api.setMyCommands(commands));
  steps.push(ok(`Registered ${commands.length} commands.`));

  const url = settings.webhookUrl ?? plan.url;
  if (url) {
    // One connection at a time keeps a person's messages in order.
    const options = {
      secret_token: webhookSecretOf(settings),
      allowed_updates: UPDATE_TYPES,
      max_connections: 1,
    };
    await call((api) => api.setWebhook(url, options));
    steps.push(ok(`Updates go to ${url}.`));
  } else
    steps.push(ok("No webhook was set, so only `covey dev` gets updates, by polling. Elsewhere, pass --public-url."));

  if (!bot.can_read_all_group_messages) {
    const text = "In groups the bot sees only commands and replies. Make it an admin, or use /setprivacy in BotFather.";
    steps.push(todo(text));
  }
  for (const id of Object.keys(settings.groups ?? {})) if (id !== "*") steps.push(await checkGroup(call, id, bot.id));
  return { steps };
}

async function checkGroup(call: Call, id: string, botId: number): Promise<Step> {
  try {
    const [chat, member] = await call((api) => Promise.all([api.getChat(id), api.getChatMember(id, botId)]));
    if (member.status === "left" || member.status === "kicked") {
      return todo(`Add the bot to the group ${id}.`);
    }
    return chat.is_forum && !(member.status === "administrator" && member.can_manage_topics)
      ? todo(`To give sub-agents topics in ${id}, make the bot an admin with "Manage topics".`)
      : ok(`The bot is in the group ${id}.`);
  } catch (error) {
    return failed(`The group ${id}: ${messageOf(error)}`);
  }
}
