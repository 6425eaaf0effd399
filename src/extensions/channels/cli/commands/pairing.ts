import type { Pairing } from "../../../../api/channels.ts";
import { defineCommand, required, runAction } from "../../../../cli/command.ts";
import { oneLine, table } from "../../../../cli/format.ts";

export default defineCommand({
  summary: "Let in, list or remove people who write to a bot directly",
  usage: [
    "covey pairing list [<channel>]",
    "covey pairing approve [<channel>] <code>",
    "covey pairing revoke <channel> <sender id>",
  ].join("\n"),
  run: runAction({
    async list({ client, print }, channel) {
      const pairings = (await client().list<Pairing>("/v1/pairing")).filter((it) => !channel || it.channel === channel);
      const rows = pairings.map((it) => [it.channel, it.accountId, it.senderId, it.senderName, it.code ?? "approved"]);
      const heading = ["CHANNEL", "ACCOUNT", "SENDER", "NAME", "CODE"];
      print(pairings, rows.length ? table([heading, ...rows]) : "Nobody has asked.");
    },

    async approve({ client, print }, first, second) {
      const request = { channel: second && first, code: required(second ?? first, "the code") };
      const approved = await client().post<Pairing>("/v1/pairing/approve", request);
      print(approved, oneLine(`${approved.senderName ?? approved.senderId} may now write on ${approved.channel}.`));
    },

    async revoke({ client, print }, channel, senderId) {
      const who = { channel: required(channel, "the channel"), senderId: required(senderId, "the sender's id") };
      await client().post("/v1/pairing/revoke", who);
      print(who, `${who.senderId} is no longer paired on ${who.channel}.`);
    },
  }),
});
