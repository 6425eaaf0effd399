import { createHash } from "node:crypto";
import type { Remark } from "../../config/document.ts";
import type { Config } from "../../config/schema.ts";
import { limits } from "../../limits/index.ts";
import { accountsOf, CHANNEL_NAMES } from "./accounts.ts";

/** The webhook's ids are any text, so what a header cannot carry is percent-encoded, and a very long one is hashed. */
export function userIdOf(channel: string, senderId: string): string {
  const id = `${channel}:${senderId.toWellFormed().replace(/[^!-$&-~]/gu, encodeURIComponent)}`;
  return id.length <= limits.userIdChars ? id : `${channel}:%%${createHash("sha256").update(senderId).digest("hex")}`;
}

/** Warns of a channel on which anyone can have the agent write to files that the next stranger's prompt reads. */
export function adviseOnStrangers(config: Config): Remark[] {
  const isSandboxed = (config.agents.defaults.sandbox?.mode ?? "off") !== "off" && config.session.dmScope !== "main";
  if (config.users?.fromChannels || isSandboxed) return [];
  const isOpen = ({ settings }: ReturnType<typeof accountsOf>[number]): boolean =>
    settings.dmPolicy !== "disabled" && settings.allowFrom?.includes("*") === true;
  return CHANNEL_NAMES.filter((channel) => accountsOf(config, channel).some(isOpen)).map((channel) => ({
    path: ["channels", channel],
    message:
      "Anyone may write to the agent here, and all of them share its workspace, with USER.md and MEMORY.md. Set users.fromChannels to give each sender their own.",
  }));
}
