// An application's Worker: its own tools and chat service, with Covey mounted in its own Hono app.
import { Hono } from "hono";
import { mount } from "hono/mount";
import { z } from "zod";
import { createCovey, defineChannel, defineTool } from "../../src/index.ts";

const findOrder = defineTool({
  name: "find_order",
  description: "Look up an order by its number.",
  parameters: z.object({ number: z.string() }),
  repeatable: true,
  execute: ({ number }, { env }) => ({ number, status: "shipped", shop: env.SHOP }),
});

const probe = defineTool({
  name: "probe",
  description: "Use a part of the context.",
  parameters: z.object({
    use: z.enum(["context", "files", "fetch", "secret", "throw", "long", "wait"]),
    url: z.string().optional(),
  }),
  async execute({ use, url }, context) {
    const { tenant, sessionKey, runId, callId, files, secrets, signal, user } = context;
    if (use === "context") return { keys: Object.keys(context).sort(), tenant, sessionKey, runId, callId, user };
    if (use === "secret") return `The key has ${secrets.SHOP_KEY.length} characters: ${secrets.SHOP_KEY}`;
    if (use === "throw") throw new Error("The shop is closed.");
    if (use === "long") return "word ".repeat(100_000);
    if (use === "fetch" || use === "wait") return (await context.fetch(url, { signal })).text();
    await files.write("out/copy.txt", (await files.readText("in.txt")).toUpperCase());
    await files.delete("in.txt");
    return files.list();
  },
});

const pager = defineChannel({
  name: "pager",
  settings: z.object({ token: z.string(), url: z.string() }),
  open: ({ token, url }, { fetch }) => ({
    receive({ headers, body }) {
      if (headers.get("x-token") !== token) return new Response("Who are you?", { status: 401 });
      const { id, from, text } = JSON.parse(body);
      const place = { to: from, context: { kind: "direct" } };
      return { id, text, place, sender: { id: from }, addressed: true, attachments: [] };
    },
    async send({ to }, { key, text }) {
      const response = await fetch(url, { method: "POST", body: JSON.stringify({ to, text, key }) });
      if (!response.ok) throw Object.assign(new Error("The pager is busy."), { retryAfterMs: 1 });
      return key;
    },
  }),
});

const covey = createCovey({ tools: [findOrder, probe], channels: [pager] });
export const { Session, LaneCoordinator, Tenant, Registry, Workspace, DiscordGateway } = covey.objects;
export default new Hono().get("/shop", (c) => c.text("Open")).all("/*", mount(covey.worker.fetch));
