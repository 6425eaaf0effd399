import { createHmac } from "node:crypto";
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

const KEY = Buffer.from("a key of thirty-two bytes, shared");

/** Standard Webhooks' signature, written out, so that it checks the library's. */
const signatureOf = (key: Buffer, id: string, timestamp: string, body: string) =>
  `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`;

/** A chat that is attached through the generic webhook. */
export async function startWebhook() {
  const group = "room-1";
  const answered = new Map<string, object>();
  const contentOf = ({ text, buttons = [] }) => ({
    text,
    buttons,
    pingsCrowd: /(^|\s)@(everyone|here|channel)|<!channel/.test(text),
  });

  const handlers = {
    ping: () => ({ status: 204 }),
    typing: ({ conversationId, threadId }) => server.typing.push({ to: conversationId, threadId }) && { status: 204 },
    async message(event) {
      const fault = server.takeFault();
      if (fault === "rateLimit") return { status: 429, headers: { "retry-after": RETRY_AFTER_SECONDS } };
      if (fault) return fault === "outage" ? { status: 500 } : { status: 410, body: "The room was deleted." };
      const messageId = server.nextId();
      for (const link of event.attachments ?? []) {
        const content = Buffer.from(await (await fetch(link.url)).arrayBuffer());
        server.uploads.push({ to: event.conversationId, threadId: event.threadId, ...link, content });
      }
      server.messages.push({ id: messageId, to: event.conversationId, threadId: event.threadId, ...contentOf(event) });
      return json({ messageId });
    },
    "message.edit"(event) {
      if (server.editFaults.length) return { status: server.editFaults[0] === "outage" ? 500 : 403 };
      server.edits.push({ text: event.text, atMs: Date.now() });
      const message = server.messages.find((it) => it.id === event.messageId);
      return message ? json(Object.assign(message, contentOf(event))) : { status: 404 };
    },
    "thread.create"({ conversationId, name }) {
      const threadId = server.nextId();
      server.threads.push({ id: threadId, to: conversationId, name });
      return json({ threadId });
    },
  };

  const server = await startChatServer(async ({ headers, body }) => {
    const id = headers["webhook-id"];
    if (headers["webhook-signature"] !== signatureOf(KEY, id, headers["webhook-timestamp"], body))
      return { status: 401 };
    const event = JSON.parse(body);
    const reply = answered.get(id) ?? (await handlers[event.type](event));
    if (reply.status === 200) answered.set(id, reply);
    return reply;
  });

  function sign(event: object, signing: Signing = {}) {
    const [id, timestamp, body] = [`in_${server.nextId()}`, String(nowSeconds(signing)), JSON.stringify(event)];
    const signature = signatureOf(signing.wrongKey ? Buffer.from("wrong") : KEY, id, timestamp, body);
    return { headers: { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signature }, body };
  }
  function event(
    { text, from = PERSON, direct, to = direct ? from : group, threadId, mention, bot, file }: Written,
    signing?: Signing,
  ) {
    const attachments = file && [
      { name: file.name, mediaType: file.mediaType, base64: file.content.toString("base64") },
    ];
    const where = { conversationId: to, threadId, kind: direct ? "direct" : "group" };
    return sign(
      { ...where, sender: { id: from, name: `user${from}`, bot }, text, mentioned: mention, attachments },
      signing,
    );
  }

  return {
    ...server,
    channel: "webhook",
    maxLength: 100_000,
    group,
    sign,
    event,
    credentials: { secret: `whsec_${KEY.toString("base64")}`, url: server.url },
    listing: (room = {}) => ({ groups: { [group]: room } }),
    newThread: server.nextId,
    press: ({ to, threadId }: Posted, text: string, from = PERSON) =>
      event({ text, to, threadId, from, mention: true }),
  };
}
