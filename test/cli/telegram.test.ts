import { expect, onTestFinished, test } from "vitest";
import start from "../../src/extensions/channels/cli/companions/telegram.ts";
import { SERVERS } from "../channels/servers/index.ts";
import { configSchema } from "../support/config.ts";
import { until } from "../support/index.ts";

test("a Telegram account whose secret is not set is named, and the others poll", async () => {
  const server = await SERVERS.telegram();
  const lines = [];
  const companion = await start({ log: (line) => lines.push(line) });
  onTestFinished(() => Promise.all([companion.close(), server.close()]));
  const telegram = { apiRoot: server.url, botToken: "${UNSET}", accounts: { second: { botToken: "${BOT}" } } };
  const config = configSchema.parse({ channels: { telegram } });

  await companion.configure({
    tenant: "t",
    client: { url: server.url },
    config,
    secrets: { BOT: server.credentials.botToken },
  });
  await until(() => lines.length === 2);
  expect(lines).toEqual([expect.stringMatching(/^Telegram: not polling\..*UNSET/), "Telegram (second): polling."]);
});
