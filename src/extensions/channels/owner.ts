import type { Destination } from "../../api/route.ts";
import type { Config } from "../../config/schema.ts";
import { type Account, accountsOf, CHANNEL_NAMES } from "./accounts.ts";

/** The id of the one person that an entry names in this channel. A wildcard, a name or a group gives none. */
function personIn({ channel }: Account, entry: string | number): string | undefined {
  const own = channel === "telegram" ? "telegram|tg" : channel;
  const id = String(entry).replace(new RegExp(`^(?:(?:${own}):)?(?:user:)?`), "");
  return /^[^*@:-][^:]*$/.test(id) ? id : undefined;
}

/** An id with no channel before it would be a stranger's in any other, so an account that lists it comes first. */
function accountsFor(accounts: Account[], entry: string | number): Account[] {
  const lists = (account: Account): boolean =>
    (account.settings.allowFrom ?? []).some((it) => personIn(account, it) === personIn(account, entry));
  return accounts.toSorted((a, b) => Number(lists(b)) - Number(lists(a)));
}

/** The direct chat of the first person in `commands.ownerAllowFrom`, or else in a channel's `allowFrom`. */
export function ownerChat(config: Config): Destination | undefined {
  const accounts = CHANNEL_NAMES.flatMap((channel) => accountsOf(config, channel));
  accounts.sort((a, b) => Number(b.isDefault) - Number(a.isDefault));
  const candidates = [
    ...(config.commands.ownerAllowFrom ?? []).flatMap((entry) =>
      accountsFor(accounts, entry).map((account) => ({ account, entry })),
    ),
    ...accounts.flatMap((account) => (account.settings.allowFrom ?? []).map((entry) => ({ account, entry }))),
  ];
  for (const { account, entry } of candidates) {
    const id = personIn(account, entry);
    // Discord alone has a chat id for a person that differs from their own.
    if (id)
      return { channel: account.channel, accountId: account.id, to: account.channel === "discord" ? `user:${id}` : id };
  }
  return undefined;
}
