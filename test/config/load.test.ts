import { readdirSync, readFileSync } from "node:fs";
import { Validator } from "@cfworker/json-schema";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { configJsonSchema, loadConfig } from "../../src/cli/config.ts";
import { fillSecrets } from "../../src/config/secrets.ts";
import { limits } from "../../src/limits/index.ts";
import { Refusal } from "../../src/refusal.ts";

const load = (file) => loadConfig(typeof file === "string" ? file : JSON.stringify(file));
const warningsOf = (file) => Object.fromEntries(load(file).warnings.map(({ path, message }) => [path, message]));

function refusalOf(file) {
  try {
    load(file);
  } catch (error) {
    expect(error).toMatchObject({ status: 400, type: "invalid_config" });
    return error.message;
  }
  throw new Error("The config loaded.");
}

const subagents = (settings) => ({ agents: { defaults: { subagents: settings } } });
const telegram = (settings) => ({ channels: { telegram: settings } });

describe("reading", () => {
  test("an empty object is one agent with the defaults", () => {
    const { config, warnings } = load({});
    expect(config.agents).toMatchObject({ list: [{ id: "main" }], defaults: { subagents: { maxConcurrent: 8 } } });
    expect(warnings).toEqual([]);
  });

  test("a byte-order mark, CRLF, comments, trailing commas and ids as numbers change nothing", () => {
    const text = "\uFEFF// mine\r\n{ channels: { telegram: { allowFrom: [42, '@a',], }, }, /* end */ }\r\n";
    expect(load(text).config).toEqual(load(telegram({ allowFrom: [42, "@a"] })).config);
    const { config } = load({ bindings: [{ agentId: "Main", match: { channel: "discord", guildId: 7, roles: [8] } }] });
    expect(config.bindings[0]).toMatchObject({ agentId: "main", match: { guildId: "7", roles: ["8"] } });
  });

  test("agents.entries is agents.list, and remarks name the path that was written", () => {
    const entries = { Lead: { default: true }, aide: { colour: "red" } };
    expect(load({ agents: { entries } }).config).toEqual(
      load({ agents: { list: [{ id: "lead", default: true }, { id: "aide" }] } }).config,
    );
    expect(Object.keys(warningsOf({ agents: { entries } }))).toEqual(["agents.entries.aide.colour"]);
    expect(refusalOf({ agents: { entries: { aide: { name: 1 } } } })).toBe("agents.entries.aide.name must be text.");
  });

  test("the older dm block and a plugin's search key are read under Covey's names", () => {
    const { config } = load({
      channels: {
        slack: { dm: { policy: "allowlist", allowFrom: ["U1"] } },
        discord: { dmPolicy: "open", dm: { enabled: false } },
      },
      plugins: { entries: { brave: { config: { webSearch: { apiKey: "${BRAVE}" } } } } },
    });
    expect(config.channels).toEqual({
      slack: { dmPolicy: "allowlist", allowFrom: ["U1"] },
      discord: { dmPolicy: "disabled" },
    });
    expect(config.tools.web.search.brave.apiKey).toBe("${BRAVE}");
  });

  test.each(readdirSync("examples/config"))(
    "the example %s loads without a warning, and fits the JSON Schema",
    (name) => {
      const { warnings, document } = load(readFileSync(`examples/config/${name}`, "utf8"));
      expect(warnings).toEqual([]);
      expect(new Validator(configJsonSchema(), "7").validate(document).errors).toEqual([]);
    },
  );

  test("the JSON Schema knows the ranges and agents.entries", () => {
    const fits = (file) => new Validator(configJsonSchema(), "7").validate(file).valid;
    expect(fits(subagents({ maxSpawnDepth: 6 }))).toBe(false);
    expect(fits({ agents: { entries: { a: { name: "A" } } } })).toBe(true);
    expect(fits({ agents: { entries: { a: { name: 1 } } } })).toBe(false);
  });
});

describe("refusing", () => {
  const nested = `${"{a:".repeat(limits.configDepth + 1)}1${"}".repeat(limits.configDepth + 1)}`;
  const crowd = Array.from({ length: limits.configAgents + 1 }, (_, id) => ({ id }));
  test.each([
    ["maxSpawnDepth must be a whole number from 1 to 5.", subagents({ maxSpawnDepth: 6 })],
    ["maxConcurrent must be a whole number, at least 1.", subagents({ maxConcurrent: "8" })],
    ["budget.usd must be a number, above 0.", subagents({ budget: { usd: 0 } })],
    ['delegationMode must be one of "suggest", "prefer".', subagents({ delegationMode: "always" })],
    ["subagents.model must be text or an object.", subagents({ model: 5 })],
    ["model.fallbacks must be a list.", subagents({ model: { fallbacks: "a/b" } })],
    ["agents.list[0].id is missing.", { agents: { list: [{}] } }],
    ["agents.list[0].id is not valid: an id is", { agents: { list: [{ id: "a:b" }] } }],
    ["agents.entries.A has the same id as agents.list[0]", { agents: { list: [{ id: "a" }], entries: { A: {} } } }],
    [
      "channels.discord.allowFrom[0] is a number too large to be exact",
      "{channels:{discord:{allowFrom:[123456789012345678]}}}",
    ],
    ["x must be a finite number", "{x: NaN}"],
    ["line 2, column 6", "{\n  a: }"],
    ["is empty", " \n"],
    ["must be an object", "[]"],
    ["models.providers.__proto__ is a reserved name", "{models:{providers:{__proto__:{}}}}"],
    ["agents.$include names another file", { agents: { $include: "a.json5" } }],
    ["larger than the limit", { a: "é".repeat(limits.configBytes / 2) }],
    [`limit of ${limits.configValues} values`, { a: Array(limits.configValues).fill(0) }],
    ["levels deep", nested],
    ["has a key of more than", { ["k".repeat(limits.configKeyChars + 1)]: 1 }],
    [`limit of ${limits.configAgents} agents`, { agents: { list: crowd } }],
  ])("a refusal says: %s", (message, file) => expect(refusalOf(file)).toContain(message));

  test.each([
    ['tools.dney is not a key that Covey has. Did you mean "deny"?', { tools: { dney: ["exec"] } }],
    ['Did you mean "tools"?', { agents: { list: [{ id: "a", tool: { profile: "minimal" } }] } }],
    ['Did you mean "allowFrom"?', telegram({ allowfrom: [1] })],
    ["agents.defaults.tools.deny restricts access", { agents: { defaults: { tools: { deny: ["exec"] } } } }],
    ["tools.subagents.deny restricts access", { tools: { subagents: { deny: ["exec"] } } }],
    [
      "knows senders only by id",
      telegram({ groups: { "-1": { toolsBySender: { "username:sam": { deny: ["exec"] } } } } }),
    ],
    ["toolsBySender.*.deny restricts access", { tools: { toolsBySender: { "*": { deny: ["exec"] } } } }],
    ["dm.allowFrom restricts access", telegram({ allowFrom: ["*"], dm: { allowFrom: [1] } })],
  ])("an ignored restriction is an error: %s", (message, file) => expect(refusalOf(file)).toContain(message));

  test("any data either loads or is refused, and never crashes the loader", async () => {
    const keys = fc.constantFrom(
      ...Object.keys(load({}).config),
      ..."list entries defaults id servers providers telegram dm accounts env vars token deny exec source model".split(
        " ",
      ),
    );
    const { table } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(null, true, 1, "", "env", "${A}"),
        fc.array(tie("value"), { maxLength: 2 }),
        tie("table"),
        tie("table"),
      ),
      table: fc.dictionary(keys, tie("value"), { maxKeys: 3 }),
    }));
    const property = fc.property(table, (file) => {
      try {
        load(file);
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
      }
    });
    await fc.assert(property, { seed: 4, numRuns: 1500 });
  });
});

describe("warning", () => {
  test("what Covey does not use is a warning, with the nearest key for a typo", () => {
    const file = {
      $schema: "./schema.json",
      agents: {
        defaults: {
          subagents: { maxConcurent: 2, allowAgents: ["ghost"] },
          sandbox: { mode: "all", docker: { network: "none" } },
        },
      },
      channels: {
        whatsapp: { allowFrom: ["+1"] },
        slack: { enabled: false, toolsBySender: { "*": { deny: ["exec"] } } },
      },
      tools: { elevated: { allowFrom: { slack: ["U1"] } }, allow: ["read"], alsoAllow: ["exec"] },
      mcp: { servers: { local: { command: "node", toolFilter: { include: ["a"] } } } },
    };
    const says = (text) => expect.stringContaining(text);
    expect(warningsOf(file)).toEqual({
      "agents.defaults.subagents.maxConcurent": says('Did you mean "maxConcurrent"?'),
      "agents.defaults.subagents.allowAgents": says('There is no agent "ghost"'),
      "agents.defaults.sandbox.docker": says("Docker"),
      "channels.whatsapp": says("does not use this channel"),
      "channels.slack.toolsBySender": "Covey does not use this key.",
      "tools.elevated": "Covey does not use this key.",
      "tools.alsoAllow": says("List the tools in allow too"),
      "mcp.servers.local": says("stdio"),
    });
    expect(load(file).document).toEqual(file);
    expect(load(file).config.mcp.servers).toEqual({});
  });

  test("a key that is written twice is a warning", () => {
    const text = `{agents: {list: [{id: "a", name: "id: /*"}, {id: "b", /* name: */ name: "c", 'id' /**/ : "d"}]}}`;
    expect(warningsOf(text)).toEqual({ "agents.list[1].id": expect.stringContaining("Only the last counts") });
  });

  test("warnings past the limit are counted", () => {
    const { warnings } = load(
      Object.fromEntries(Array.from({ length: limits.configWarnings + 3 }, (_, n) => [`key${n}`, 1])),
    );
    expect(warnings.slice(limits.configWarnings)).toEqual([{ path: "", message: "There are 3 more warnings." }]);
  });
});

describe("credentials", () => {
  const file = {
    env: { vars: { GROQ_API_KEY: "HIDE-1", HOST: "example.com", LANG: "en" } },
    gateway: { auth: { token: "HIDE-2", password: 99887766 } },
    models: {
      providers: {
        "a.b": {
          apiKey: "HIDE-3$${X}",
          baseUrl: "https://me:HIDE-4@${HOST}/v1",
          headers: { "X-Auth": "Bearer HIDE-5", Accept: "a/b" },
        },
        a_b: { apiKey: "HIDE-6${TAIL}", models: [{ id: "m", maxTokens: 4096 }] },
      },
    },
    channels: { matrix: { accessToken: "HIDE-7" }, telegram: { botToken: "$BOT" } },
    mcp: { servers: { s: { command: "x", args: ["--api-key", "HIDE-8"], env: { SERVICE_KEY: "HIDE-9" } } } },
    hooks: { defaultSessionKey: "hook:in" },
  };

  test("every credential leaves the document, used or not, and comes back through its secret", () => {
    const { secrets, ...rest } = load(file);
    expect(JSON.stringify(rest)).not.toMatch(/HIDE|99887766/);
    const fill = (value) => fillSecrets(value, { secrets: { ...secrets, TAIL: "!" } });
    const { "a.b": first, a_b: second } = rest.config.models.providers;
    expect([first.apiKey, first.baseUrl, first.headers["X-Auth"], second.apiKey].map(fill)).toEqual([
      "HIDE-3${X}",
      "https://me:HIDE-4@example.com/v1",
      "Bearer HIDE-5",
      "HIDE-6!",
    ]);
    expect(secrets).toMatchObject({ GROQ_API_KEY: "HIDE-1", CHANNELS_MATRIX_ACCESS_TOKEN: "HIDE-7" });
    expect(rest.secretNames).toEqual(expect.arrayContaining(["BOT", "TAIL", "HOST", "GATEWAY_AUTH_TOKEN"]));
    expect(rest.secretNames).not.toContain("X");
  });

  test("ordinary values stay in the document", () => {
    expect(JSON.stringify(load(file).document)).toMatch(/"LANG":"en".*"Accept":"a\/b".*"maxTokens":4096.*"hook:in"/);
  });

  test("the document loads to the same config, with nothing more to take out", () => {
    const first = load(file);
    expect(load(first.document)).toEqual({ ...first, secrets: {} });
  });

  test("a new credential never takes the name of a secret that the file refers to", () => {
    const { secrets } = load({
      models: { providers: { a: { apiKey: "new" }, b: { apiKey: "${MODELS_PROVIDERS_A_API_KEY}" } } },
    });
    expect(secrets).toEqual({ MODELS_PROVIDERS_A_API_KEY_2: "new" });
  });

  test("a SecretRef names a secret, with a warning if its source is out of reach", () => {
    const { config, warnings, secretNames } = load(
      telegram({
        botToken: { source: "env", provider: "default", id: "BOT" },
        webhookSecret: { source: "file", provider: "disk", id: "/tg/hook" },
      }),
    );
    expect(config.channels.telegram).toEqual({ botToken: "${BOT}", webhookSecret: "${DISK_TG_HOOK}" });
    expect(secretNames).toEqual(["BOT", "DISK_TG_HOOK"]);
    expect(warnings.map((it) => it.path)).toEqual(["channels.telegram.webhookSecret"]);
  });

  test("a refusal does not repeat the value", () => {
    expect(refusalOf({ models: { providers: { a: { api: "HIDE-1", apiKey: ["HIDE-2"] } } } })).not.toContain("HIDE");
  });
});
