import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import { messageOf } from "../../src/refusal.ts";
import { json, startChatServer } from "../channels/servers/base.ts";
import { effectOf } from "./account.ts";
import type { Ledger } from "./ledger.ts";
import { type Dice, type Plan, TENANTS } from "./plan.ts";

const LONGEST_ANSWER_MS = 150;
const LONGEST_LATE_RESULT_MS = 1000;
const PROGRESS = /^\*\*(Working|Finished):/;

export type App = Awaited<ReturnType<typeof startApp>>;

/** `tools.http` for this app. A workflow's script calls `report` with what it has seen. */
export function httpToolsAt(url: string): object {
  const parameters = { type: "object", properties: { who: { type: "string" } }, required: ["who"] };
  const once = { url: `${url}/tools`, description: "A tool of the app.", parameters, timeoutSeconds: 300 };
  const repeatable = { ...once, repeatable: true };
  return { find_order: repeatable, report: repeatable, refund: once, ship: once };
}

/**
 * The far end of the webhook channel, of callbacks, of HTTP tools and of commands. It is slow, and at times fails before
 * or after it takes a request. `postResult` gives Covey a late result, and tells whether that was acknowledged.
 */
export async function startApp(
  ledger: Ledger,
  plan: Plan,
  dice: Dice,
  postResult: (who: string, callId: string) => Promise<boolean>,
) {
  const secrets = Object.fromEntries(TENANTS.map((id) => [id, `whsec_${randomBytes(32).toString("base64")}`]));
  const signerOf = (name: string) => new Webhook(secrets[plan.tenantOf(name)]);
  let deliveries = 0;

  async function takeDelivery(root: string, key: string, { type, id, messageId, text, data }) {
    const roll = dice(`chat ${deliveries++}`);
    if (roll < 0.1) return { status: 429, headers: { "retry-after": "1" } };
    const account = ledger.of(root);
    if (type === "task.ended") {
      if (plan.kindOf(root) === "workflow") account.showedResults(data.value ?? []);
      account.delivered(key, (plan.kindOf(root) === "task" && data.result) || data.outcome);
    } else if (PROGRESS.test(text)) account.showedProgress(messageId ?? id, text);
    else account.delivered(key, text);
    await sleep(LONGEST_ANSWER_MS * roll);
    return roll < 0.2 ? { status: 502 } : json({});
  }

  async function answerLater(who: string, callId: string): Promise<void> {
    await sleep(LONGEST_LATE_RESULT_MS * dice(`late ${who}`));
    if (await postResult(who, callId)) ledger.of(who).resultPosted(who);
  }

  async function takeToolCall({ callId, tool, user, args: { who, seen } }) {
    const account = ledger.of(who);
    const isRepeatable = ["find_order", "report"].includes(tool);
    const step = `${tool} ${who} ${seen?.length}`;
    account.tookEffect({ who, step: seen?.length, key: callId, isRepeatable });
    account.actedFor(who, user);
    if (seen) account.showedResults(seen);
    if (tool === "ship") void answerLater(who, callId);
    await sleep(LONGEST_ANSWER_MS * dice(`time ${step}`));
    if (isRepeatable && account.attempt(step) === 0 && dice(`error ${step}`) < 0.2) return { status: 502 };
    return tool === "ship" ? { status: 202 } : { status: 200, body: effectOf(who) };
  }

  function takeCommand(who: string) {
    ledger.of(who).tookEffect({ who, key: "", isRepeatable: false });
    return { status: 200, body: effectOf(who) };
  }

  async function take({ url: { pathname }, headers, body }) {
    if (pathname.startsWith("/commands/")) return takeCommand(pathname.split("/")[2]);
    const event = JSON.parse(body);
    const name = event.args?.who ?? event.data?.label ?? event.conversationId;
    // Each tenant has a secret of its own, so this fails for a request of the wrong one.
    signerOf(name).verify(body, headers);
    if (event.type === "typing") return { status: 204 };
    return pathname === "/tools" ? takeToolCall(event) : takeDelivery(name, headers["webhook-id"], event);
  }

  const server = await startChatServer((request) =>
    take(request).catch((error) => {
      ledger.objected(`astray: the app refused ${request.body.slice(0, 300)}: ${messageOf(error)}`);
      return { status: 400 };
    }),
  );
  // Node's default of 5 s would close idle connections just as a tool's call reuses them.
  server.http.keepAliveTimeout = 0;

  return {
    url: server.url,
    close: server.close,
    secrets,
    /** A person's message in a conversation of its own, as a request that can be sent again. */
    message(conversationId: string, text: string): RequestInit {
      const [id, now] = [`in_${conversationId}`, new Date()];
      const body = JSON.stringify({ conversationId, sender: { id: conversationId }, text });
      const timestamp = String(Math.floor(now.getTime() / 1000));
      const signature = signerOf(conversationId).sign(id, now, body);
      const headers = { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signature };
      return { method: "POST", body, headers };
    },
  };
}
