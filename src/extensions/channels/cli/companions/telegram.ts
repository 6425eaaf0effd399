import { setTimeout as sleep } from "node:timers/promises";
import type { CompanionHost, LoadedTenant, StartCompanion } from "../../../../cli/companion.ts";
import { messageOf } from "../../../../refusal.ts";
import { accountsOf, type Settings, withSecrets } from "../../accounts.ts";

const POLL_SECONDS = 30;
const RETRY_MS = 2000;
const CONFLICT = 409;

interface Poller {
  /** The config's name of the bot. */
  name: string;
  settings: Settings;
  /** The local Worker's webhook. */
  url: string;
  signal: AbortSignal;
}

/** Fetches Telegram's updates and feeds them to the webhook, so that `covey dev` needs no public address. */
const start: StartCompanion = (host) => {
  const running = new Map<string, AbortController>();

  function keepOnly(wanted: Map<string, unknown>): void {
    for (const [key, controller] of running) {
      if (wanted.has(key)) continue;
      controller.abort();
      running.delete(key);
    }
  }

  return {
    configure(loaded) {
      // A poller whose settings are unchanged goes on: to Telegram its successor would look like a rival.
      const wanted = new Map(pollersFor(loaded, host).map((poller) => [JSON.stringify(poller), poller]));
      keepOnly(wanted);
      for (const [key, poller] of wanted) {
        if (running.has(key)) continue;
        const controller = new AbortController();
        running.set(key, controller);
        void poll(host, { ...poller, signal: controller.signal }).finally(() => {
          if (running.get(key) === controller) running.delete(key);
        });
      }
    },
    close: () => keepOnly(new Map()),
  };
};
export default start;

/** An account whose secret is not set is reported, and keeps no other from polling. */
function pollersFor(loaded: LoadedTenant, { log }: CompanionHost): Omit<Poller, "signal">[] {
  return accountsOf(loaded.config, "telegram")
    .filter(({ settings }) => settings.botToken && !settings.webhookUrl)
    .flatMap(({ id, isDefault, settings }) => {
      const name = isDefault ? "Telegram" : `Telegram (${id})`;
      const url = `${loaded.client.url}/channels/${loaded.tenant}/telegram/${encodeURIComponent(id)}`;
      try {
        const { botToken, webhookSecret, apiRoot } = withSecrets(settings, loaded);
        return [{ name, settings: { botToken, webhookSecret, apiRoot }, url }];
      } catch (error) {
        log(`${name}: not polling. ${messageOf(error)}`);
        return [];
      }
    });
}

async function poll({ log }: CompanionHost, { name, settings, url, signal }: Poller): Promise<void> {
  const { apiRootOf, SECRET_HEADER, tokenOf, UPDATE_TYPES, webhookSecretOf } = await import("../../telegram/api.ts");
  const { Api, GrammyError } = await import("grammy/web");
  const api = new Api(tokenOf(settings), { apiRoot: apiRootOf(settings), timeoutSeconds: POLL_SECONDS * 2 });
  const headers = { "content-type": "application/json", [SECRET_HEADER]: webhookSecretOf(settings) };
  let offset: number | undefined;
  let lastNews = "";
  const tell = (news: string): void => {
    if (news !== lastNews) log(`${name}: ${news}`);
    lastNews = news;
  };

  while (!signal.aborted) {
    try {
      const startedAtMs = Date.now();
      const wanted = { offset, timeout: lastNews === "polling." ? POLL_SECONDS : 0, allowed_updates: UPDATE_TYPES };
      const updates = await api.getUpdates(wanted, signal as never);
      for (const update of updates) {
        const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(update), signal });
        const answer = await response.text();
        // Telegram keeps an update until the offset has passed it.
        if (response.status >= 500 || response.status === 429) throw new Error(answer);
        if (!response.ok) log(`${name}: an update was refused. ${answer}`);
        else if (update.callback_query) await api.raw.answerCallbackQuery(JSON.parse(answer)).catch(() => {});
        offset = update.update_id + 1;
      }
      tell("polling.");
      // A server that answers at once, with nothing, must not be asked in a busy loop.
      if (updates.length === 0 && wanted.timeout) await sleep(Math.max(0, startedAtMs + 200 - Date.now()));
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof GrammyError && error.error_code === CONFLICT) {
        const webhook = await api.getWebhookInfo().catch(() => undefined);
        const rival = webhook?.url ? `has a webhook at ${new URL(webhook.url).host}` : "is polled by another program";
        return tell(`not polling, because this bot ${rival}. Use a second bot for development, or stop the other.`);
      }
      if (error instanceof GrammyError && [401, 404].includes(error.error_code)) return tell("the token was refused.");
      tell(`trying again after: ${messageOf(error)}`);
      await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
    }
  }
}
