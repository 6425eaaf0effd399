import { createHmac } from "node:crypto";
import { json, nowSeconds, PERSON, type Posted, type Signing, startChatServer, type Written } from "./base.ts";

const TOKEN = "whatsapp-access-token";
const SECRET = "whatsapp-app-secret";
const NUMBER = { phone_number_id: "100200300400500", display_phone_number: "15550100000" };
const UPLOAD_TYPES = /^(image\/(png|jpeg|webp)|audio\/|video\/(mp4|3gpp)|text\/plain|application\/(pdf|msword|vnd\.))/;

const refuse = (code: number, message: string, status = 400) =>
  json({ error: { message: `(#${code}) ${message}`, type: "OAuthException", code } }, status);

/** Meta's Cloud API, with one number and one group. */
export async function startWhatsApp() {
  const group = "Y2FwaV9ncm91cA";
  const app = { webhook: undefined, templates: [], requests: [], isWindowClosed: false };
  const [media, placesOfMessages] = [new Map(), new Map()];

  function contentOf({ type, text, interactive }) {
    if (type === "text") return text.body.length <= 4096 && { text: text.body, buttons: [] };
    const { body, action } = interactive;
    const isList = interactive.type === "list";
    const choices = isList ? action.sections[0].rows : action.buttons.map(({ reply }) => reply);
    const fits =
      choices.length <= (isList ? 10 : 3) && choices.every(({ title }) => title.length <= (isList ? 24 : 20));
    const buttons = choices.map(({ id, title }) => ({ label: title, command: id }));
    return fits && body.text.length <= 1024 && { text: body.text, buttons };
  }

  function takeMessage(args) {
    if (args.status === "read") {
      const to = placesOfMessages.get(args.message_id);
      return to ? server.typing.push({ to }) && json({ success: true }) : refuse(100, "Invalid parameter");
    }
    const fault = server.takeFault();
    if (fault === "rateLimit") return refuse(130429, "Rate limit hit");
    if (fault) return fault === "outage" ? refuse(131000, "Something went wrong", 500) : refuse(131031, "Locked", 403);
    const { type, to = args.recipient } = args;
    if (args.messaging_product !== "whatsapp" || (args.recipient_type === "group") !== (to === group))
      return refuse(100, "Invalid parameter");
    if (to === group && type === "interactive") return refuse(130501, "Message type is not currently supported");
    const id = `wamid.${server.nextId()}`;
    if (type === "template") app.templates.push({ to, ...args.template });
    else if (app.isWindowClosed) return refuse(131047, "Re-engagement message");
    else if (args[type].id) {
      const { content, type: mediaType } = media.get(args[type].id);
      server.uploads.push({ to, threadId: undefined, name: args[type].filename, content, kind: type, mediaType });
    } else {
      const content = contentOf(args);
      if (!content?.text) return refuse(131009, "Parameter value is not valid");
      server.messages.push({ id, to, threadId: undefined, pingsCrowd: false, ...content });
    }
    return json({ messaging_product: "whatsapp", messages: [{ id }] });
  }

  function takeUpload({ file, messaging_product }) {
    if (messaging_product !== "whatsapp" || !UPLOAD_TYPES.test(file.type))
      return refuse(100, `Param file must be a file with one of the following types. Received '${file.type}'`);
    const id = server.nextId();
    media.set(id, file);
    return json({ id });
  }

  const server = await startChatServer(({ method, url, headers, body, form }) => {
    if (headers.authorization !== `Bearer ${TOKEN}`) return refuse(190, "Invalid OAuth access token", 401);
    const [, area, id, edge] = url.pathname.split("/");
    if (area === "cdn") return server.file(id);
    if (id !== NUMBER.phone_number_id) return json({ id, url: `${server.url}/cdn/${id}` });
    if (method === "GET") return json({ display_phone_number: "+1 555-010-0000", verified_name: "Example" });
    if (edge === "media") return takeUpload(form);
    const args = JSON.parse(body);
    if (!edge) return Object.assign(app, { webhook: args.webhook_configuration }) && json({ success: true });
    app.requests.push(args);
    return takeMessage(args);
  });

  function sign(event: object, { wrongKey }: Signing = {}) {
    const body = JSON.stringify(event);
    const digest = createHmac("sha256", wrongKey ? "wrong" : SECRET).update(body);
    return {
      headers: { "content-type": "application/json", "x-hub-signature-256": `sha256=${digest.digest("hex")}` },
      body,
    };
  }

  const wrap = (value: object) => ({
    object: "whatsapp_business_account",
    entry: [
      {
        id: "1",
        changes: [{ field: "messages", value: { messaging_product: "whatsapp", metadata: NUMBER, ...value } }],
      },
    ],
  });

  function message({ text, from = PERSON, direct, to = direct ? from : group, mention, file }: Written, signing = {}) {
    const id = `wamid.${server.nextId()}`;
    placesOfMessages.set(id, to);
    const written = mention ? `@${NUMBER.display_phone_number} ${text}` : text;
    const document = file && { id: server.addFile(file.content), filename: file.name, mime_type: file.mediaType };
    return {
      id,
      from,
      timestamp: String(nowSeconds(signing)),
      ...(to === group && { group_id: group }),
      ...(document
        ? { type: "document", document: { ...document, caption: written } }
        : { type: "text", text: { body: written } }),
    };
  }
  const carrying = (...messages) =>
    wrap({ contacts: messages.map(({ from }) => ({ wa_id: from, profile: { name: `user${from}` } })), messages });
  const status = (more = {}) =>
    wrap({
      statuses: [
        {
          id: `wamid.${server.nextId()}`,
          status: "sent",
          timestamp: String(nowSeconds({})),
          recipient_id: PERSON,
          ...more,
        },
      ],
    });

  return {
    ...server,
    channel: "whatsapp",
    maxLength: 4096,
    group,
    app,
    sign,
    wrap,
    message,
    carrying,
    status,
    credentials: {
      phoneNumberId: NUMBER.phone_number_id,
      accessToken: TOKEN,
      appSecret: SECRET,
      verifyToken: "whatsapp-verify-token",
      apiRoot: `${server.url}/v23.0`,
    },
    listing: (room = {}) => ({ groups: { [group]: room } }),
    newThread: () => undefined,
    /** No bot writes to a business. What comes back of its own messages is their status. */
    event: (written: Written, signing?: Signing) =>
      sign(written.bot ? status() : carrying(message(written, signing)), signing),
    press({ to }: Posted, id: string, from = PERSON) {
      const interactive = { type: "button_reply", button_reply: { id, title: "Pressed" } };
      return sign(carrying({ ...message({ text: "", to, from }), type: "interactive", text: undefined, interactive }));
    },
  };
}
