import { generateKeyPairSync, sign as signBytes } from "node:crypto";
import {
  ApplicationFlags,
  ChannelType,
  ComponentType,
  InteractionType,
  MessageType,
  ApplicationCommandOptionType as Option,
  PermissionFlagsBits as Permission,
} from "discord-api-types/v10";
import {
  json,
  nowSeconds,
  PERSON,
  type Posted,
  RETRY_AFTER_SECONDS,
  type Signing,
  startChatServer,
  type Written,
} from "./base.ts";
import { serveGateway } from "./discord-gateway.ts";

const TOKEN = "discord-bot-token";
const BOT = "900";
const GUILD = "800";
const invalid = (field: string) =>
  json({ code: 50035, message: "Invalid Form Body", errors: { [field]: { _errors: [{ code: "BAD_VALUE" }] } } }, 400);

/** The REST API and the Gateway, with one server. */
export async function startDiscord() {
  const group = "700";
  const keys = generateKeyPairSync("ed25519");
  const publicKey = Buffer.from(keys.publicKey.export({ format: "jwk" }).x, "base64url").toString("hex");
  const app = {
    id: BOT,
    name: "Covey",
    verify_key: publicKey,
    flags: ApplicationFlags.GatewayMessageContentLimited,
    permissions:
      Permission.ViewChannel |
      Permission.SendMessages |
      Permission.AttachFiles |
      Permission.CreatePublicThreads |
      Permission.SendMessagesInThreads,
    commands: [],
    /** The answers to interactions that came over the Gateway. */
    callbacks: [],
  };
  const nonces = new Map<string, string>();

  function placeOf(id: string) {
    const thread = server.threads.find((it) => it.id === id);
    return thread ? { to: thread.to, threadId: id } : { to: id, threadId: undefined };
  }
  function channelOf(id: string) {
    const { to, threadId } = placeOf(id);
    if (threadId) return { id, type: ChannelType.PublicThread, parent_id: to };
    // A text channel's parent is its category.
    return id.startsWith("dm") ? { id, type: ChannelType.DM } : { id, type: ChannelType.GuildText, parent_id: "1" };
  }
  function newThread(to = group, name = "thread") {
    const id = server.nextId();
    server.threads.push({ id, to, name });
    return id;
  }
  function write({ content, components = [], allowed_mentions, nonce = "" }, store) {
    if (!content?.trim() || content.length > 2000 || nonce.length > 25) return invalid("content");
    const buttons = components.flatMap((row) => (row.type === ComponentType.ActionRow ? row.components : []));
    if (buttons.length > 5 || components.some((row) => row.components.length === 0)) return invalid("components");
    if (buttons.some((it) => it.label.length > 80 || !it.custom_id || it.custom_id.length > 100))
      return invalid("components");
    if (new Set(buttons.map((it) => it.custom_id)).size < buttons.length) return invalid("components");
    return store({
      text: content,
      pingsCrowd: allowed_mentions?.parse?.length !== 0 && /@everyone|@here|<@&/.test(content),
      buttons: buttons
        .filter((it) => it.type === ComponentType.Button)
        .map((it) => ({ label: it.label, command: it.custom_id })),
    });
  }

  const routes = {
    "GET /applications/@me": () => json({ ...app, permissions: undefined }),
    "PATCH /applications/@me": (args) => json({ id: Object.assign(app, args).id }),
    "PUT /applications/:/commands": (commands) =>
      commands.every((it) => /^[-_a-z0-9]{1,32}$/.test(it.name) && it.description && it.description.length <= 100)
        ? json(Object.assign(app, { commands }).commands)
        : invalid("name"),
    "GET /users/@me/guilds": () => json([{ id: GUILD, name: "Example", permissions: String(app.permissions) }]),
    "GET /guilds/:/roles": () =>
      json([{ id: "31" }, { id: "32", tags: { bot_id: "901" } }, { id: "33", tags: { bot_id: BOT } }]),
    "POST /users/@me/channels": ({ recipient_id }) => json(channelOf(`dm${recipient_id}`)),
    "GET /gateway/bot": () =>
      json({ url: gateway.url, shards: 1, session_start_limit: { remaining: 999, reset_after: 1000 } }),
    "POST /interactions/:/token/callback": (args) => app.callbacks.push(args) && { status: 204 },
    "GET /channels/:": (_, id) => json(channelOf(id)),
    "POST /channels/:/typing": (_, id) => server.typing.push(placeOf(id)) && { status: 204 },
    "POST /channels/:/threads": ({ name, type }, id) =>
      name && name.length <= 100 && type === ChannelType.PublicThread && channelOf(id).type === ChannelType.GuildText
        ? json(channelOf(newThread(id, name)), 201)
        : invalid("name"),
    "POST /channels/:/messages"(args, channel) {
      const fault = server.takeFault();
      if (fault === "rateLimit")
        return json({ message: "You are being rate limited.", retry_after: RETRY_AFTER_SECONDS - 0.0001 }, 429);
      if (fault)
        return fault === "outage" ? { status: 503 } : json({ code: 50013, message: "Missing Permissions" }, 403);
      if (args.enforce_nonce && nonces.has(args.nonce)) return json({ id: nonces.get(args.nonce) });
      if (args.attachments) {
        const [{ id, filename }] = args.attachments;
        nonces.set(args.nonce, server.nextId());
        server.uploads.push({ ...placeOf(channel), name: filename, content: args[`files[${id}]`].content });
        return json({ id: nonces.get(args.nonce) });
      }
      return write(args, (content) => {
        const id = server.nextId();
        nonces.set(args.nonce, id);
        server.messages.push({ id, ...placeOf(channel), ...content });
        return json({ id });
      });
    },
    "PATCH /channels/:/messages/:"(args, channel, id) {
      const message = server.messages.find((it) => it.id === id && (it.threadId ?? it.to) === channel);
      if (!message) return json({ code: 10008, message: "Unknown Message" }, 404);
      return write(args, (content) => json(Object.assign(message, content)));
    },
  };

  const server = await startChatServer(({ method, url, headers, body, form }) => {
    if (url.pathname.startsWith("/attachments/")) return server.file(url.pathname.split("/")[2]);
    if (headers.authorization !== `Bot ${TOKEN}`) return json({ code: 0, message: "401: Unauthorized" }, 401);
    if (!/^DiscordBot \(.+, .+\)/.test(headers["user-agent"])) return { status: 403 };
    const path = url.pathname.replace("/api/v10", "");
    const ids = /(?<=\/)(dm)?\d+/g;
    const route = routes[`${method} ${path.replace(ids, ":")}`];
    const args = form ? { ...form, ...JSON.parse(form.payload_json) } : JSON.parse(body || "{}");
    return route?.(args, ...(path.match(ids) ?? [])) ?? json({ code: 0, message: "404: Not Found" }, 404);
  });
  const gateway = serveGateway(server, TOKEN, BOT);

  function sign(event: object, signing: Signing = {}) {
    const [body, timestamp] = [JSON.stringify(event), String(nowSeconds(signing))];
    const { privateKey } = signing.wrongKey ? generateKeyPairSync("ed25519") : keys;
    const signature = signBytes(null, Buffer.from(timestamp + body), privateKey).toString("hex");
    return {
      headers: {
        "content-type": "application/json",
        "x-signature-ed25519": signature,
        "x-signature-timestamp": timestamp,
      },
      body,
    };
  }

  function whereAndWho({ from = PERSON, direct, to = direct ? `dm${from}` : group, threadId, bot }: Partial<Written>) {
    const channel = channelOf(threadId ?? to);
    const user = { id: from, username: `user${from}`, global_name: null, bot };
    const guild = channel.type !== ChannelType.DM && {
      guild_id: GUILD,
      member: { user, roles: ["role1"], nick: null },
    };
    return { base: { id: server.nextId(), channel_id: channel.id, ...guild }, channel, user };
  }
  const attachmentOf = ({ name, mediaType, content }: Written["file"]) => ({
    filename: name,
    content_type: mediaType,
    size: content.length,
    url: `${server.url}/attachments/${server.addFile(content)}`,
  });
  function interactionOf(written: Partial<Written>, type: InteractionType, data: object) {
    const { base, channel, user } = whereAndWho(written);
    return { ...base, type, token: "token", channel, data, ...(!base.guild_id && { user }) };
  }
  /** `/ask`, or the slash command that the text starts with. */
  function interaction(written: Written) {
    const [, name = "ask", value = name === "ask" ? written.text : ""] =
      written.text.match(/^\/(\w+)(?: (.+))?$/s) ?? [];
    const options = [
      ...(value ? [{ type: Option.String, name: name === "ask" ? "message" : "args", value }] : []),
      ...(written.file ? [{ type: Option.Attachment, name: "file", value: "1" }] : []),
    ];
    const resolved = written.file && { attachments: { 1: attachmentOf(written.file) } };
    return interactionOf(written, InteractionType.ApplicationCommand, { name, options, resolved });
  }

  return {
    ...server,
    channel: "discord",
    maxLength: 2000,
    group,
    guild: GUILD,
    app,
    gateway,
    sign,
    interaction,
    credentials: { token: TOKEN, publicKey, apiRoot: `${server.url}/api/v10` },
    listing: (room = {}) => ({ guilds: { [GUILD]: room } }),
    newThread: () => newThread(),
    event: (written: Written, signing?: Signing) => sign(interaction(written), signing),
    press: ({ to, threadId }: Posted, custom_id: string, from = PERSON) =>
      sign(interactionOf({ to, threadId, from }, InteractionType.MessageComponent, { custom_id })),
    /** Sends an ordinary message over the Gateway. */
    type(written: Written, changes = {}) {
      const { base, user } = whereAndWho(written);
      gateway.dispatch("MESSAGE_CREATE", {
        ...base,
        type: MessageType.Default,
        author: user,
        content: written.mention ? `<@${BOT}> ${written.text}` : written.text,
        mentions: written.mention ? [{ id: BOT }] : [],
        attachments: written.file ? [attachmentOf(written.file)] : [],
        ...changes,
      });
    },
  };
}
