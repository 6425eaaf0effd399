import type { Remark } from "../../config/document.ts";
import type { Config } from "../../config/schema.ts";
import { limits } from "../../limits/index.ts";
import { isSandboxed } from "../../objects/session/keys.ts";
import { type Account, accountsOf, CHANNEL_NAMES } from "./accounts.ts";
import { sha256 } from "./digest.ts";

/** The webhook's ids are any text, so what a header cannot carry is percent-encoded, and a very long one is hashed. */
export function userIdOf(channel: string, senderId: string): string {
  const id = `${channel}:${senderId.toWellFormed().replace(/[^!-$&-~]/gu, encodeURIComponent)}`;
  return id.length <= limits.userIdChars ? id : `${channel}:%%${sha256(senderId)}`;
}

function takesAnyDirect({ settings }: Account): boolean {
  return settings.dmPolicy !== "disabled" && settings.allowFrom?.includes("*") === true;
}

/** A stranger can then add the bot to a group of their own. */
function takesAnyGroup(config: Config, { settings }: Account): boolean {
  const policy = settings.groupPolicy ?? config.channels.defaults?.groupPolicy;
  const groups = Object.keys(settings.groups ?? settings.guilds ?? {});
  if (policy === "open") return groups.length === 0 || groups.includes("*");
  const people = settings.groupAllowFrom ?? settings.allowFrom;
  return policy !== "disabled" && groups.includes("*") && people?.includes("*") === true;
}

function warnOf(config: Config, isOpen: (account: Account) => boolean, message: string): Remark[] {
  const open = CHANNEL_NAMES.filter((channel) => accountsOf(config, channel).some(isOpen));
  return open.map((channel) => ({ path: ["channels", channel], message }));
}

/** Warns of a channel on which anyone can have the agent write to files that the next stranger's prompt reads. */
export function adviseOnStrangers(config: Config): Remark[] {
  const hasSandboxes = config.agents.list.every(({ id }) => isSandboxed(config, id, `agent:${id}:stranger`));
  if (config.users?.fromChannels) {
    const message =
      "Anyone may write to the agent in a group here. A group has no user, and can change the agent's files, which all users read. List the groups, or set agents.defaults.sandbox.mode.";
    return hasSandboxes ? [] : warnOf(config, (account) => takesAnyGroup(config, account), message);
  }
  const message =
    "Anyone may write to the agent here, and all of them share its workspace, with USER.md and MEMORY.md. Set users.fromChannels to give each sender their own.";
  return hasSandboxes && config.session.dmScope !== "main" ? [] : warnOf(config, takesAnyDirect, message);
}
