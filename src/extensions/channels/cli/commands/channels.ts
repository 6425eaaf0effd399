import type { SetupReport } from "../../../../api/adapter.ts";
import { type Context, defineCommand, required, runAction } from "../../../../cli/command.ts";
import { printable } from "../../../../cli/format.ts";

const LABELS = { ok: "ok    ", todo: "to do ", failed: "FAILED" };

const options = {
  account: { type: "string", description: "The bot under channels.<channel>.accounts" },
  "public-url": { type: "string", description: "Where the chat service reaches Covey; by default an https --url" },
} as const;

export default defineCommand({
  summary: "Connect a chat service: register its webhook and commands, and check the bot",
  usage: "covey channels setup <discord|slack|telegram|whatsapp|webhook> [--account <id>] [--public-url <url>]",
  options,
  run: runAction<typeof options>({ setup }),
});

async function setup({ flags, client, print }: Context<typeof options>, channel?: string): Promise<number> {
  const path = `/v1/channels/${encodeURIComponent(required(channel, "the channel"))}/setup`;
  const report = await client().post<SetupReport>(path, { accountId: flags.account, publicUrl: flags["public-url"] });
  const lines = report.steps.map(({ state, text }) => `${LABELS[state]} ${printable(text)}`);
  print(report, [...lines, ...(report.manifest ? ["", JSON.stringify(report.manifest, null, 2)] : [])].join("\n"));
  return report.steps.some(({ state }) => state === "failed") ? 1 : 0;
}
