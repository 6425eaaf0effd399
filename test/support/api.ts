import { randomUUID } from "node:crypto";
import { checkUp } from "../../src/cli/checkup.ts";
import { Client, jsonBody } from "../../src/cli/client.ts";
import { until } from "./until.ts";

export function configText(config: object | string): string {
  return typeof config === "string" ? config : JSON.stringify(config);
}

/** Requests under one key. All but `fetch` give the answer's JSON, and throw `ServiceError` on a refusal. */
export function httpHelpers(url: string, key: string, user?: string) {
  const client = new Client(url, key, undefined, user);
  return {
    url,
    key,
    client,
    fetch: (path: string, { json, ...init }: RequestInit & { json?: unknown } = {}) => {
      const content = json === undefined ? {} : { method: "POST", ...jsonBody(json) };
      const headers = { authorization: `Bearer ${key}`, ...(user && { "x-covey-user": user }), ...content.headers };
      return fetch(url + path, {
        ...content,
        ...init,
        headers: { ...headers, ...Object.fromEntries(new Headers(init.headers)) },
      });
    },
    get: client.get.bind(client),
    post: client.post.bind(client),
    put: client.put.bind(client),
    delete: client.delete.bind(client),
    list: client.list.bind(client),
  };
}

/** What a test does as one tenant. */
export function tenantHelpers(url: string, id: string, key: string, adminKey: string, user?: string) {
  const http = httpHelpers(url, key, user);
  const admin = httpHelpers(url, adminKey);
  const messagesPath = (sessionKey: string) => `/v1/sessions/${encodeURIComponent(sessionKey)}/messages`;
  return {
    ...http,
    id,
    admin,
    adminKey,
    as: (user: string) => tenantHelpers(url, id, key, adminKey, user),
    withKey: (other: string) => tenantHelpers(url, id, other, adminKey),
    configure: (config: object | string, secrets?: Record<string, string>) =>
      admin.put(`/admin/tenants/${id}`, { config: configText(config), secrets }),
    invoke: async (tool: string, args: object = {}, sessionKey = "main") =>
      (await http.post("/tools/invoke", { tool, args, sessionKey })).result.details,
    say: (sessionKey: string, text: string) => http.post(messagesPath(sessionKey), { text }),
    messages: (sessionKey: string) => http.list(messagesPath(sessionKey)),
    async ask(text: string, sessionKey?: string): Promise<string> {
      const request = { model: "covey", messages: [{ role: "user", content: text }] };
      const content = jsonBody(request, sessionKey ? { "x-openclaw-session-key": sessionKey } : {});
      const response = await http.client.fetch("/v1/chat/completions", { method: "POST", ...content });
      return (await response.json()).choices[0].message.content;
    },
    expectAtRest: () =>
      until(async () => {
        const report = await checkUp(http.client);
        if (!report.atRest) throw new Error(`Not at rest: ${JSON.stringify(report)}`);
        return report;
      }),
  };
}

export async function addTenant(
  { url, adminKey }: { url: string; adminKey: string },
  config?: object | string,
  { id = `t${randomUUID().slice(0, 8)}`, secrets }: { id?: string; secrets?: Record<string, string> } = {},
) {
  const { key } = await new Client(url, adminKey).post("/admin/tenants", { id });
  const tenant = tenantHelpers(url, id, key, adminKey);
  if (config) await tenant.configure(config, secrets);
  return tenant;
}
