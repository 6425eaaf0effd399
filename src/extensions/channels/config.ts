import type { z } from "zod";
import { findAgent, unknownAgentMessage } from "../../config/agents.ts";
import { isTable, type Remark, type Table, tablesAt } from "../../config/document.ts";
import type { ConfigPart } from "../../config/part.ts";
import type { Config } from "../../config/schema.ts";
import type { Channel } from "../../library/channel.ts";
import { limits } from "../../limits/index.ts";
import { channelsSchema, progressSchema, sectionOf } from "./config/accounts.ts";
import { adviseOnAudio, mediaSchema } from "./config/media.ts";
import {
  bindingsSchema,
  commandsSchema,
  dmScopeSchema,
  hooksSchema,
  messagesSchema,
  threadBindingsSchema,
} from "./config/routing.ts";
import { adviseOnStrangers } from "./users.ts";

declare module "../../config/schema.ts" {
  interface Config {
    channels: z.infer<typeof channelsSchema>;
    bindings: z.infer<typeof bindingsSchema>;
    commands: z.infer<typeof commandsSchema>;
    hooks: z.infer<typeof hooksSchema>;
    messages: z.infer<typeof messagesSchema>;
    progress: z.infer<typeof progressSchema>;
  }
  interface ToolsConfig {
    media: z.infer<typeof mediaSchema>;
  }
  interface SessionConfig {
    dmScope: z.infer<typeof dmScopeSchema>;
    threadBindings: z.infer<typeof threadBindingsSchema>;
  }
}

/** Older files keep `dmPolicy` and `allowFrom` under `dm`. One that is set both ways stays there, and is judged unused. */
function liftDmSettings(account: Table): void {
  const { dm } = account;
  if (!isTable(dm)) return;
  for (const [older, key] of Object.entries({ policy: "dmPolicy", allowFrom: "allowFrom" })) {
    if (dm[older] === undefined || key in account) continue;
    account[key] = dm[older];
    delete dm[older];
  }
  if (dm.enabled === false) account.dmPolicy = "disabled";
  if (typeof dm.enabled === "boolean") delete dm.enabled;
  if (Object.keys(dm).length === 0) delete account.dm;
}

/** OpenClaw links a phone through WhatsApp Web, so its block has none of the Cloud API's keys. */
function dropWhatsAppWeb({ channels }: Table): Remark[] {
  if (!isTable(channels) || !isTable(channels.whatsapp)) return [];
  const accounts = [channels.whatsapp, ...tablesAt(channels.whatsapp, ["accounts"]).map(([, it]) => it)];
  if (accounts.some((it) => it.phoneNumberId ?? it.accessToken ?? it.appSecret)) return [];
  delete channels.whatsapp;
  const message =
    "Covey does not use this channel as it is set up here, for WhatsApp Web and a linked phone. It uses Meta's Cloud API: add phoneNumberId, accessToken, appSecret and verifyToken.";
  return [{ path: ["channels", "whatsapp"], message }];
}

/** Leaving such a binding out would hand its chat to the default agent. */
function routeAcpBindings(input: Table): Remark[] {
  return tablesAt(input, ["bindings"])
    .filter(([, binding]) => binding.type === "acp")
    .map(([index, binding]) => {
      binding.type = "route";
      const message =
        "Covey does not bind a chat to an ACP session. The chat goes to this binding's agent, as with `route`.";
      return { path: ["bindings", index, "type"], message };
    });
}

function adviseOnBindings(config: Config): Remark[] {
  return config.bindings
    .flatMap(({ agentId }, index) =>
      agentId === "*" || findAgent(config, agentId)
        ? []
        : { path: ["bindings", index, "agentId"], message: unknownAgentMessage(config, agentId) },
    )
    .slice(0, limits.configWarnings);
}

function inEachAccount(channel: string, key: string): string[] {
  return [`channels.${channel}.${key}`, `channels.${channel}.accounts.*.${key}`];
}

/** The keys of the built-in channels, and of an application's own. */
export function configWith(own: readonly Channel[]): ConfigPart {
  const sections = Object.fromEntries(own.map(({ name, settings }) => [name, sectionOf(settings)]));
  return {
    keys: {
      channels: channelsSchema.extend(sections).prefault({}),
      bindings: bindingsSchema,
      commands: commandsSchema.prefault({}),
      hooks: hooksSchema.prefault({}),
      messages: messagesSchema,
      progress: progressSchema.prefault({}),
    },
    tools: { media: mediaSchema },
    newKeys: [
      "commands.ownerAllowFrom",
      "messages",
      "tools.media",
      "channels.whatsapp",
      ...inEachAccount("webhook", "publicUrl"),
      ...["discord", "slack", "telegram", "webhook"].flatMap((channel) => inEachAccount(channel, "mediaMaxMb")),
    ],
    session: { dmScope: dmScopeSchema, threadBindings: threadBindingsSchema.prefault({}) },
    translate(input) {
      for (const [, channel] of tablesAt(input, ["channels"])) {
        for (const account of [channel, ...tablesAt(channel, ["accounts"]).map(([, it]) => it)])
          liftDmSettings(account);
      }
      return [...dropWhatsAppWeb(input), ...routeAcpBindings(input)];
    },
    advise: (config) => [...adviseOnBindings(config), ...adviseOnAudio(config), ...adviseOnStrangers(config)],
  };
}

export default configWith([]);
