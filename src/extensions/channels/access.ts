import type { Incoming } from "../../api/adapter.ts";
import type { Config } from "../../config/schema.ts";
import type { ChatIds } from "../../config/sections/shared.ts";
import { namesSender } from "../../policy/senders.ts";
import type { Account } from "./accounts.ts";
import { roomsOf } from "./rooms.ts";

export type Access =
  | { verdict: "denied"; reason: string }
  /** `ifPaired` admits a sender only if an operator has approved their pairing code. */
  | { verdict: "admitted" | "ifPaired"; mayCommand: boolean; needsMention: boolean };

/** Decides from the config alone whether this person may talk to the agent in this place. */
export function checkAccess(config: Config, account: Account, message: Incoming): Access {
  const access =
    message.place.context.kind === "direct" ? directAccess(account, message) : groupAccess(config, account, message);
  const commanders = config.commands.allowFrom?.[account.channel] ?? config.commands.allowFrom?.["*"];
  if (access.verdict === "denied" || !commanders) return access;
  return { ...access, mayCommand: includes(commanders, account, message) };
}

function directAccess(account: Account, message: Incoming): Access {
  const { dmPolicy = "pairing", allowFrom } = account.settings;
  if (dmPolicy === "disabled") return denied("dmPolicy is disabled");
  const listed = includes(allowFrom, account, message);
  if (!listed && dmPolicy !== "pairing") return denied("the sender is not in allowFrom");
  return { verdict: listed ? "admitted" : "ifPaired", mayCommand: true, needsMention: false };
}

function groupAccess(config: Config, account: Account, message: Incoming): Access {
  const { settings } = account;
  const policy = settings.groupPolicy ?? config.channels.defaults?.groupPolicy ?? "allowlist";
  if (policy === "disabled") return denied("groupPolicy is disabled");
  const { entries, listed } = roomsOf(settings, message.place);
  const hasList = Object.keys(settings.groups ?? settings.guilds ?? {}).length > 0;
  if (!listed && (policy === "allowlist" || hasList)) return denied("the config does not list this group");
  if (entries.map((room) => room.enabled ?? room.allow).find((it) => it !== undefined) === false) {
    return denied("this group is turned off");
  }

  const needsMention = [...entries, settings].find((it) => it.requireMention !== undefined)?.requireMention ?? true;
  const admit = (mayCommand: boolean): Access => ({ verdict: "admitted", mayCommand, needsMention });
  const own = entries.find((room) => room.allowFrom ?? room.users ?? room.roles);
  if (own || settings.groupAllowFrom) {
    const people = own ? [...(own.allowFrom ?? []), ...(own.users ?? [])] : settings.groupAllowFrom;
    const hasRole = own?.roles?.some((role) => message.sender.roles?.includes(role));
    return hasRole || includes(people, account, message)
      ? admit(true)
      : denied("the group's allowlist lacks the sender");
  }

  const named = includes(settings.allowFrom, account, message);
  const namesNobody = !settings.allowFrom?.length;
  // Anyone can add a bot to a group of their own, which a wildcard would then list.
  const onlyNamed = policy === "allowlist" && settings.groups && !(namesNobody && listed === "by id");
  return onlyNamed && !named
    ? denied("the sender is in neither groupAllowFrom nor allowFrom")
    : admit(named || namesNobody);
}

function denied(reason: string): Access {
  return { verdict: "denied", reason };
}

function includes(ids: ChatIds | undefined, { channel }: Account, { sender }: Incoming): boolean {
  return namesSender(ids, { channel, id: sender.id });
}
