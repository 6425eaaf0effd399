import type { IssuedKey, Key } from "../../api/credentials.ts";
import { defineCommand, required, runAction } from "../command.ts";
import { table } from "../format.ts";

const options = {
  scope: { type: "string", default: "write", description: "read, write, admin, hook or runner" },
  name: { type: "string", description: "What the key is for; with the scope runner, that runner's name" },
} as const;

export default defineCommand({
  summary: "Make, list and revoke the tenant's keys",
  usage: ["covey keys list", "covey keys create [--scope write] [--name <name>]", "covey keys revoke <id>"].join("\n"),
  options,
  run: runAction<typeof options>({
    async list({ client, print }) {
      const keys = await client().list<Key>("/v1/keys");
      const rows = keys.map((key) => [key.id, key.scope, new Date(key.createdAt).toISOString(), key.name]);
      print(keys, table([["ID", "SCOPE", "CREATED", "NAME"], ...rows]));
    },

    async create({ client, flags: { scope, name }, print }) {
      const made = await client().post<IssuedKey>("/v1/keys", { scope, name });
      print(made, `Made ${made.id}, with the scope ${made.scope}. It is shown only once:\n${made.key}`);
    },

    async revoke({ client, print }, id) {
      print(await client().delete(`/v1/keys/${encodeURIComponent(required(id, "the key's id"))}`), `Revoked ${id}.`);
    },
  }),
});
