import type {
  APIChannel,
  APIMessage,
  RESTPatchAPIChannelMessageJSONBody,
  RESTPostAPIChannelMessageJSONBody,
  RESTPostAPIChannelThreadsJSONBody,
  RESTPostAPIGuildForumThreadsJSONBody,
} from "discord-api-types/v10";
import type { Adapter, EventRequest, Outgoing, Place, Transport } from "../../../api/adapter.ts";
import { badSignature } from "../../../net/signature.ts";
import type { DiscordSettings } from "../config/accounts.ts";
import { sha256 } from "../digest.ts";
import { checkTimestamp, parseJson } from "../events.ts";
import { renderMessages } from "../markdown/split.ts";
import { commonStyle } from "../markdown/style.ts";
import { ChatFailure, formWith, required, serviceFetch } from "../service.ts";
import { channelPath, restApi } from "./api.ts";
import { ASK_COMMAND, MAX_LENGTH, NO_MENTIONS, readInteraction } from "./events.ts";
import { setUpDiscord } from "./setup.ts";

const NONCE_LENGTH = 25;
const ANNOUNCEMENT_CHANNEL = 5;
const THREAD = { announcement: 10, public: 11 };
/** Forum and media channels, where a thread must start with a message. */
const FORUM_TYPES = new Set([15, 16]);
const BARRED_FILE = `Discord answered 403. It gives a bot on Cloudflare only the files of slash commands, so send it with /${ASK_COMMAND}.`;

export function openAdapter(settings: DiscordSettings, transport: Transport): Adapter {
  const call = restApi(settings, transport);

  async function pathOf({ to, threadId }: Place): Promise<string> {
    if (threadId || !to.startsWith("user:")) return channelPath(threadId ?? to);
    const direct = await call<APIChannel>("POST", "/users/@me/channels", { recipient_id: to.slice("user:".length) });
    return channelPath(direct.id);
  }

  return {
    async receive(request) {
      checkTimestamp(request.headers.get("x-signature-timestamp"), transport.now());
      if (!(await isSigned(request, required(settings.publicKey, "discord.publicKey")))) {
        throw badSignature("The signature does not match channels.discord.publicKey.");
      }
      return readInteraction(parseJson(request.body));
    },
    async download({ ref }) {
      const response = await serviceFetch("Discord", transport)(ref);
      if (response.status !== 403 || ref.includes("/ephemeral-attachments/")) return response;
      await response.body?.cancel();
      throw new ChatFailure(BARRED_FILE, { permanent: true });
    },
    render: (markdown) =>
      renderMessages(markdown, commonStyle, Math.min(MAX_LENGTH, settings.textChunkLimit ?? MAX_LENGTH)),
    async send(place, message) {
      const body = { ...contentOf(message), ...onlyOnce(message.key) } satisfies RESTPostAPIChannelMessageJSONBody;
      return (await call<APIMessage>("POST", `${await pathOf(place)}/messages`, body)).id;
    },
    async edit(place, id, message) {
      await call("PATCH", `${await pathOf(place)}/messages/${id}`, contentOf(message));
    },
    async sendFile(place, file) {
      const attachments = [{ id: 0, filename: file.name }];
      const payload = { attachments, ...onlyOnce(file.key) } satisfies RESTPostAPIChannelMessageJSONBody;
      const form = formWith("files[0]", file, { payload_json: JSON.stringify(payload) });
      await call("POST", `${await pathOf(place)}/messages`, form);
    },
    async showTyping(place) {
      await call("POST", `${await pathOf(place)}/typing`);
    },
    typingEveryMs: 9000,
    async createThread({ to }, { name }) {
      const { type } = await call<APIChannel>("GET", channelPath(to));
      const body: RESTPostAPIChannelThreadsJSONBody | RESTPostAPIGuildForumThreadsJSONBody = FORUM_TYPES.has(type)
        ? { name, message: { content: commonStyle.text(name), allowed_mentions: NO_MENTIONS } }
        : { name, type: type === ANNOUNCEMENT_CHANNEL ? THREAD.announcement : THREAD.public };
      return (await call<APIChannel>("POST", `${channelPath(to)}/threads`, body)).id;
    },
    setup: (plan) => setUpDiscord(settings, call, plan),
  };
}

function onlyOnce(key: string): { nonce: string; enforce_nonce: true } {
  return { nonce: sha256(key).slice(0, NONCE_LENGTH), enforce_nonce: true };
}

function contentOf({ text, buttons = [] }: Outgoing) {
  const row = buttons.map(({ label, command }) => ({ type: 2, style: 2, label, custom_id: command }));
  return {
    content: text,
    allowed_mentions: NO_MENTIONS,
    components: row.length ? [{ type: 1, components: row }] : [],
  } satisfies RESTPatchAPIChannelMessageJSONBody;
}

async function isSigned({ headers, body }: EventRequest, publicKey: string): Promise<boolean> {
  const signature = headers.get("x-signature-ed25519") ?? "";
  if (!/^[0-9a-f]{128}$/i.test(signature) || !/^[0-9a-f]{64}$/i.test(publicKey)) return false;
  const key = await crypto.subtle.importKey("raw", Buffer.from(publicKey, "hex"), "Ed25519", false, ["verify"]);
  const signed = new TextEncoder().encode(headers.get("x-signature-timestamp") + body);
  return crypto.subtle.verify("Ed25519", key, Buffer.from(signature, "hex"), signed);
}
