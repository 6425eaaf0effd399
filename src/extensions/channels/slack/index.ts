import { Buffer } from "node:buffer";
import type { AnyMessageBlock } from "slack-web-api-client";
import type { Adapter, Outgoing, OutgoingFile, Place, Transport } from "../../../api/adapter.ts";
import { badSignature } from "../../../net/signature.ts";
import type { SlackSettings } from "../config/accounts.ts";
import { hmacSha256, sameSecret } from "../digest.ts";
import { checkTimestamp } from "../events.ts";
import { renderMessages } from "../markdown/split.ts";
import {
  apiFetch,
  ChatFailure,
  createCache,
  FILE_TIMEOUT_MS,
  httpFailure,
  required,
  serviceFetch,
} from "../service.ts";
import { apiRootOf, authorization, webApi } from "./api.ts";
import { readEvent, readForm } from "./events.ts";
import { setUpSlack } from "./setup.ts";
import { slackStyle } from "./style.ts";

/** What a section block holds, which a message with buttons needs. */
const MAX_LENGTH = 3000;
/** What `chat.update` takes. Slack's docs say characters, but it counts bytes. */
const MAX_BYTES = 4000;

const botUserIds = createCache<string>();

export function openAdapter(settings: SlackSettings, transport: Transport): Adapter {
  const call = webApi(settings, transport);
  const botUserId = () =>
    botUserIds(apiRootOf(settings) + settings.botToken, async () => (await call("auth.test", {})).user_id ?? "");

  async function send(place: Place, message: Outgoing): Promise<string> {
    const where = { channel: channelOf(place), thread_ts: place.threadId };
    const content = { text: message.text, blocks: blocksOf(message), unfurl_links: false, unfurl_media: false };
    const { ts, channel } = await call("chat.postMessage", { ...where, ...content });
    // A new message may go to a user's id or a channel's name, but an edit needs the id of where it went.
    return channel === where.channel ? ts : `${ts}@${channel}`;
  }

  async function sendFile(place: Place, { name, bytes }: OutgoingFile): Promise<void> {
    // Unlike a message, a file cannot go to a user's id.
    const to = channelOf(place);
    const isUser = place.to.startsWith("user:") || /^[UW]/.test(to);
    const channel_id = isUser ? (await call("conversations.open", { users: to })).channel.id : to;
    const { upload_url, file_id } = await call("files.getUploadURLExternal", { filename: name, length: bytes.length });
    const init = { method: "POST", headers: { "content-type": "application/octet-stream" }, body: bytes };
    const response = await apiFetch("Slack", transport, FILE_TIMEOUT_MS)(upload_url, init);
    if (!response.ok) throw httpFailure("Slack", response.status, await response.text());
    const files = [{ id: file_id, title: name }];
    await call("files.completeUploadExternal", { files, channel_id, thread_ts: place.threadId });
  }

  /** Slack has no typing indicator for apps, but a thread can show a status. */
  async function setStatus({ to, threadId }: Place, status: string): Promise<void> {
    if (threadId) await call("assistant.threads.setStatus", { channel_id: to, thread_ts: threadId, status });
  }

  return {
    async receive({ headers, body }) {
      const timestamp = headers.get("x-slack-request-timestamp");
      checkTimestamp(timestamp, transport.now());
      const expected = hmacSha256(required(settings.signingSecret, "slack.signingSecret"), `v0:${timestamp}:${body}`);
      if (!sameSecret(headers.get("x-slack-signature") ?? "", `v0=${expected}`)) {
        throw badSignature("The signature does not match channels.slack.signingSecret.");
      }
      if (headers.get("content-type")?.includes("x-www-form-urlencoded")) return readForm(new URLSearchParams(body));
      return readEvent(body, settings, { botUserId, file: async (file) => (await call("files.info", { file })).file });
    },
    async download({ ref, name }) {
      // A file that is only linked in Slack has its owner's address, which must not get the token.
      const origin = URL.parse(ref)?.origin;
      if (origin !== "https://files.slack.com" && origin !== new URL(apiRootOf(settings)).origin) {
        throw new ChatFailure("The file is not stored in Slack.", { permanent: true });
      }
      const response = await serviceFetch("Slack", transport)(ref, { headers: authorization(settings) });
      // A token that may not read the file is sent to the sign-in page, whose status is 200.
      const isPage = response.ok && response.headers.get("content-type")?.startsWith("text/html");
      if (!isPage || /\.html?$/i.test(name)) return response;
      await response.body?.cancel();
      throw new ChatFailure("Slack sent its sign-in page. The bot needs the scope files:read.", { permanent: true });
    },
    render: (markdown) =>
      renderMessages(markdown, slackStyle, Math.min(MAX_LENGTH, settings.textChunkLimit ?? MAX_LENGTH), canBeEdited),
    send,
    sendFile,
    async edit(place, id, message) {
      const [ts = id, channel = channelOf(place)] = id.split("@");
      // Unlike a new message, an edit parses names and links unless told not to.
      const content = { text: message.text, blocks: blocksOf(message) ?? [], parse: "none" as const };
      await call("chat.update", { channel, ts, ...content });
    },
    showTyping: (place) => setStatus(place, "is working…"),
    hideTyping: (place) => setStatus(place, ""),
    typingEveryMs: 20_000,
    createThread: (place, { name, key }) =>
      send({ to: place.to }, { key, text: slackStyle.bold(slackStyle.text(name)) }),
    setup: (plan) => setUpSlack(settings, call, plan),
  };
}

function canBeEdited(text: string): boolean {
  return Buffer.byteLength(text) <= MAX_BYTES;
}

/** A user's id stands for the bot's direct chat with them. */
function channelOf({ to }: Place): string {
  return to.replace(/^user:/, "");
}

function blocksOf({ text, buttons }: Outgoing): AnyMessageBlock[] | undefined {
  if (!buttons?.length) return undefined;
  return [
    // Without `verbatim`, a plain "@here" in a block pings.
    { type: "section", text: { type: "mrkdwn", text, verbatim: true } },
    {
      type: "actions",
      elements: buttons.map(({ label, command }, index) => ({
        type: "button",
        action_id: `covey-${index}`,
        text: { type: "plain_text", text: label },
        value: command,
      })),
    },
  ];
}
