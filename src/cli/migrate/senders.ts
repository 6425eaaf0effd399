import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { entriesOf, valueAt } from "../../config/document.ts";
import type { Config } from "../../config/schema.ts";
import { whatsappId } from "../../policy/senders.ts";
import type { State } from "./database.ts";
import { readText } from "./files.ts";
import type { Note } from "./note.ts";
import { parseQuietly } from "./secret-refs.ts";

export interface Sender {
  channel: string;
  accountId: string;
  senderId: string;
}

/** Before OpenClaw had its database, each list was `credentials/<channel>[-<account>]-allowFrom.json`. */
function fromFiles(folder: string): Sender[] {
  const credentials = join(folder, "credentials");
  return (existsSync(credentials) ? readdirSync(credentials) : []).flatMap((name) => {
    const [, channel, accountId = "default"] = /^([^-]+)(?:-(.+))?-allowFrom\.json$/.exec(name) ?? [];
    if (!channel) return [];
    const file = join(credentials, name);
    const ids = entriesOf(valueAt(parseQuietly(readText(file), file), ["allowFrom"]));
    return ids.map(([, id]) => ({ channel, accountId, senderId: String(id) }));
  });
}

/** The people whose pairing OpenClaw's owner has approved, on the channels that carry over. */
export function listSenders(folder: string, state: State, config: Config): { senders: Sender[]; lost: Note[] } {
  const all =
    state.senders?.map((row) => ({
      channel: String(row.channel_key),
      accountId: String(row.account_id),
      senderId: String(row.entry),
    })) ?? fromFiles(folder);
  // WhatsApp serves nobody until it has been given Meta's keys, and then its senders are still the same people.
  const isServed = ({ channel }: Sender): boolean =>
    channel === "whatsapp" || valueAt(config, ["channels", channel]) !== undefined;
  return {
    senders: all
      .filter(isServed)
      .map((it) => (it.channel === "whatsapp" ? { ...it, senderId: whatsappId(it.senderId) } : it)),
    lost: all
      .filter((sender) => !isServed(sender))
      .map(({ channel, senderId }) => ({
        subject: `sender ${senderId}`,
        note: `The channel ${channel} does not carry over.`,
      })),
  };
}
