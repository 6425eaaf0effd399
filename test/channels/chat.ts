import { afterAll, onTestFinished } from "vitest";
import { delegate, modelConfig, say, spawn, startCovey, startModel } from "../support/index.ts";
import { channelsConfig, deliver, SERVERS, write } from "./servers/index.ts";

export const isChild = (call) => call.system.includes("You are a sub-agent");

/** A parent that delegates one task, whose child says FOUND once `held` lets it. */
export const delegating = (held?: Promise<void>) => (call) =>
  isChild(call) ? say(held ?? "", "FOUND") : delegate(call, [spawn("dig", { label: "digger" })], ["FOUND"]);

/** One runtime for a test file. Each `openChat` is a tenant of its own, with its own model and chat service. */
export async function startChats() {
  const covey = await startCovey();
  afterAll(covey.close);

  async function openChat(channel: string, script = (_call) => say("ANSWER"), { settings = {}, config = {} } = {}) {
    const [server, model] = await Promise.all([SERVERS[channel](), startModel(script)]);
    const configWith = (changes = {}) =>
      modelConfig(model, {
        // On a busy machine any delegation lasts long enough for a progress message.
        progress: { enabled: false },
        ...config,
        channels: { ...config.channels, ...channelsConfig(server, { ...settings, ...changes }) },
      });
    const tenant = await covey.tenant(configWith());
    onTestFinished(async () => {
      await tenant.expectAtRest().finally(() => Promise.all([server.close(), model.close()]));
    });
    return {
      server,
      model,
      tenant,
      config: configWith(),
      write: (written) => write(tenant, server, written),
      deliver: (event) => deliver(tenant, server, event),
      configure: (changes) => tenant.configure(configWith(changes)),
      texts: () => server.messages.map((message) => message.text),
    };
  }
  return { covey, openChat };
}
