import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { text } from "node:stream/consumers";
import type { SecretInfo } from "../../api/credentials.ts";
import { defineCommand, required, runAction, UsageError } from "../command.ts";
import { table } from "../format.ts";

const options = {
  "from-env": { type: "boolean", description: "set: take the value from the environment variable of that name" },
} as const;

const pathOf = (name: string | undefined): string =>
  `/v1/secrets/${encodeURIComponent(required(name, "the secret's name"))}`;

/** Never from the command line, which shells and process lists keep. At a terminal, what is typed is not shown. */
async function readValue(name: string): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).replace(/\r?\n$/, "");
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const prompt = createInterface({ input: process.stdin, output: nowhere, terminal: true });
  process.stderr.write(`The value of ${name}: `);
  try {
    return await prompt.question("");
  } finally {
    prompt.close();
    process.stderr.write("\n");
  }
}

export default defineCommand({
  summary: "Set, list and delete the tenant's secrets",
  usage: [
    "covey secrets list",
    "covey secrets set <NAME> [--from-env]      (asks for the value, or reads it from standard input)",
    "covey secrets delete <NAME>",
  ].join("\n"),
  options,
  run: runAction<typeof options>({
    async list({ client, print }) {
      const secrets = await client().list<SecretInfo>("/v1/secrets");
      print(secrets, table([["NAME", "SET"], ...secrets.map((it) => [it.name, new Date(it.updatedAt).toISOString()])]));
    },

    async set({ client, flags, print }, given) {
      const name = required(given, "the secret's name");
      const service = client();
      const value = flags["from-env"] ? process.env[name] : await readValue(name);
      if (!value) throw new UsageError(`No value for ${name}.`);
      print(await service.put(pathOf(name), { value }), `Set ${name}.`);
    },

    async delete({ client, print }, name) {
      print(await client().delete(pathOf(name)), `Deleted ${name}.`);
    },
  }),
});
