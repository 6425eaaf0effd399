import { describe, expect, test } from "vitest";
import { checkAccess } from "../../src/extensions/channels/access.ts";
import { findAccount, requireAccount } from "../../src/extensions/channels/accounts.ts";
import { chatToolPolicies } from "../../src/extensions/channels/rooms.ts";
import { routeMessage, threadKey } from "../../src/extensions/channels/routing.ts";
import { configSchema } from "../support/config.ts";

const message = (kind, { from = "1", to = "G", threadId, spaceId, roles } = {}) => ({
  place: { to, threadId, context: { kind, spaceId } },
  sender: { id: from, roles },
});
const access = (channel, settings, incoming, more = {}) => {
  const config = configSchema.parse({ channels: { [channel]: settings }, ...more });
  return checkAccess(config, requireAccount(config, { channel }), incoming);
};

test.each([
  [{}, "ifPaired"],
  [{ allowFrom: [1] }, "admitted"],
  [{ allowFrom: ["tg:1"] }, "admitted"],
  [{ allowFrom: ["discord:1", "11"], dmPolicy: "allowlist" }, "denied"],
  [{ dmPolicy: "open" }, "denied"],
  [{ dmPolicy: "open", allowFrom: ["*"] }, "admitted"],
  [{ dmPolicy: "disabled", allowFrom: ["1"] }, "denied"],
])("a direct message under %j is %s", (settings, verdict) => {
  expect(access("telegram", settings, message("direct")).verdict).toBe(verdict);
});

test.each([
  ["telegram", { allowFrom: ["1"] }, "denied"],
  ["telegram", { groupPolicy: "open" }, "admitted"],
  ["telegram", { groupPolicy: "open", groups: { other: {} } }, "denied"],
  ["telegram", { groupPolicy: "disabled", groups: { G: {} } }, "denied"],
  ["telegram", { groups: { G: {} } }, "admitted"],
  ["telegram", { groups: { "*": {} } }, "denied"],
  ["telegram", { groups: { "*": {} }, allowFrom: ["1"] }, "admitted"],
  ["telegram", { groups: { G: {} }, allowFrom: ["2"] }, "denied"],
  ["telegram", { groups: { G: {} }, allowFrom: ["1"], groupAllowFrom: ["2"] }, "denied"],
  ["telegram", { groups: { G: { allowFrom: ["1"] } }, groupAllowFrom: ["2"] }, "admitted"],
  ["telegram", { groups: { G: { topics: { T: { enabled: false } } } } }, "denied"],
  ["slack", { channels: { G: {} }, allowFrom: ["2"] }, "admitted"],
  ["slack", { channels: { G: { users: ["2"] } } }, "denied"],
  ["slack", { channels: { other: {} }, groupPolicy: "open" }, "admitted"],
  ["discord", { guilds: { S: {} } }, "admitted"],
  ["discord", { guilds: { other: {} } }, "denied"],
  ["discord", { guilds: { S: { channels: { other: {} } } } }, "denied"],
  ["discord", { guilds: { S: { channels: { G: { allow: false } } } } }, "denied"],
  ["discord", { guilds: { S: { users: ["2"], roles: ["R"] } } }, "admitted"],
  ["discord", { guilds: { S: { roles: ["other"] } } }, "denied"],
])("a message in a %s group under %j is %s", (channel, settings, verdict) => {
  expect(access(channel, settings, message("group", { threadId: "T", spaceId: "S", roles: ["R"] })).verdict).toBe(
    verdict,
  );
});

test("a group whose id is a name of Object's is not listed by that", () => {
  expect(access("webhook", { groups: { G: {} } }, message("group", { to: "constructor" })).verdict).toBe("denied");
});

test("the most specific requireMention holds", () => {
  const settings = {
    groupPolicy: "open",
    groups: { "*": { requireMention: false }, G: { topics: { T: { requireMention: true } } } },
  };
  expect(access("telegram", settings, message("group")).needsMention).toBe(false);
  expect(access("telegram", settings, message("group", { threadId: "T" })).needsMention).toBe(true);
  expect(access("telegram", { groupPolicy: "open" }, message("group")).needsMention).toBe(true);
});

test("where everyone may talk, only the people that the config names may give commands", () => {
  const settings = { channels: { G: {} }, allowFrom: ["2"] };
  expect(access("slack", settings, message("channel")).mayCommand).toBe(false);
  expect(access("slack", settings, message("channel", { from: "2" })).mayCommand).toBe(true);
  const commands = { allowFrom: { "*": ["slack:1"] } };
  expect(access("slack", settings, message("channel"), { commands }).mayCommand).toBe(true);
  expect(access("slack", settings, message("channel", { from: "2" }), { commands }).mayCommand).toBe(false);
});

test("an account inherits the keys beside it, and one that is turned off is not found", () => {
  const accounts = { work: { botToken: "a" }, old: { botToken: "b", enabled: false } };
  const config = configSchema.parse({ channels: { telegram: { allowFrom: ["1"], accounts } } });
  expect(findAccount(config, { channel: "telegram" })).toMatchObject({ id: "work", settings: { allowFrom: ["1"] } });
  expect(() => requireAccount(config, { channel: "telegram", accountId: "old" })).toThrow("accounts.old");
});

test("a chat's tool lists are the channel's and the closest group's", () => {
  const telegram = {
    tools: { deny: ["exec"] },
    groups: { "*": { tools: { deny: ["read"] } }, G: { tools: { allow: ["read"] } } },
  };
  const policies = (kind) =>
    chatToolPolicies(configSchema.parse({ channels: { telegram } }), { channel: "telegram", ...message(kind).place });
  expect(policies("group")).toEqual([{ deny: ["exec"] }, { allow: ["read"] }]);
  expect(policies("direct")).toEqual([{ deny: ["exec"] }]);
});

test.each([
  ["group", "G", "1", ["typed"]],
  ["group", "G", "2", ["by id"]],
  ["group", "G", "3", ["bare"]],
  ["group", "G", "id:2", ["group"]],
  ["group", "other", "1", ["anyone"]],
  ["group", "other", undefined, ["anyone"]],
  ["direct", "1", "1", undefined],
  ["direct", "2", "2", ["own"]],
  ["direct", "3", "3", ["direct"]],
])("in the %s chat %s the sender %s is denied %j", (kind, to, senderId, denied) => {
  const deny = (name) => ({ deny: [name] });
  const toolsBySender = {
    "channel:telegram:1": deny("typed"),
    "id:1": deny("no"),
    "id:2": deny("by id"),
    3: deny("bare"),
  };
  const telegram = {
    groups: {
      "*": { tools: deny("no"), toolsBySender: { "*": deny("anyone") } },
      G: { tools: deny("group"), toolsBySender },
    },
    direct: { 1: {}, "*": { tools: deny("direct"), toolsBySender: { "id:2": deny("own") } } },
  };
  const route = { channel: "telegram", to, context: { kind, senderId } };
  expect(chatToolPolicies(configSchema.parse({ channels: { telegram } }), route)[0]?.deny).toEqual(denied);
});

test("a forum's General topic is the topic 1, though its messages name none", () => {
  const settings = { groups: { G: { topics: { 1: { enabled: false } } } } };
  const inForum = { sender: { id: "1" }, place: { to: "G", context: { kind: "group", hasTopics: "true" } } };
  expect(access("telegram", settings, inForum).verdict).toBe("denied");
  expect(access("telegram", settings, message("group")).verdict).toBe("admitted");
});

describe("session keys", () => {
  const keyOf = (channel, incoming, more = {}) => {
    const config = configSchema.parse({ channels: { [channel]: {} }, ...more });
    return threadKey(
      routeMessage(config, requireAccount(config, { channel }), incoming),
      channel,
      incoming.place.threadId,
    );
  };

  test.each([
    [undefined, "agent:main:slack:direct:1"],
    ["main", "agent:main:main"],
    ["per-peer", "agent:main:direct:1"],
    ["per-account-channel-peer", "agent:main:slack:default:direct:1"],
  ])("a direct message under dmScope %s belongs to %s", (dmScope, key) => {
    expect(keyOf("slack", message("direct"), { session: { dmScope } })).toBe(key);
  });

  test("threads and topics have their own, which no conversation's id can imitate", () => {
    expect(keyOf("telegram", message("group", { threadId: "7" }))).toBe("agent:main:telegram:group:G:topic:7");
    expect(keyOf("discord", message("channel", { threadId: "7" }))).toBe("agent:main:discord:channel:G:thread:7");
    expect(keyOf("webhook", message("group", { to: "G:thread:7" }))).toBe("agent:main:webhook:group:G%3Athread%3A7");
  });

  test("the most specific binding picks the agent, whatever its place in the list", () => {
    const matches = [
      { accountId: "*" },
      {},
      { guildId: "S" },
      { guildId: "S", roles: ["R"] },
      { peer: { kind: "channel", id: "*" } },
      { peer: { kind: "channel", id: "G" } },
      { peer: { kind: "channel", id: "T" } },
    ];
    const misses = [{ guildId: "other" }, { peer: { kind: "direct", id: "1" } }, { accountId: "other" }];
    const incoming = message("channel", { threadId: "T", spaceId: "S", roles: ["R"] });
    for (const last of matches.keys()) {
      const bindings = [...matches.slice(0, last + 1), ...misses].map((match, index) => ({
        agentId: `a${index}`,
        match: { channel: "discord", ...match },
      }));
      expect(keyOf("discord", incoming, { bindings })).toMatch(`agent:a${last}:`);
    }
  });
});
