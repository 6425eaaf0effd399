import { expect, test } from "vitest";
import { configJsonSchema, loadConfig } from "../../../src/cli/config.ts";
import { loadConfigParts } from "../../../src/cli/modules.ts";
import { newKeysOf } from "../../../src/config/new-keys.ts";
import { releasedModule } from "../../formats/release.ts";

const [{ loadConfig: loadAsReleased }, { configJsonSchema: releasedSchema }] = await Promise.all(
  ["config/load.ts", "config/json-schema.ts"].map(releasedModule),
);

const VALUES = [null, true, -1, 0.5, 1e15, "", "Not a name!", [], [{}], {}, { x: 1 }, { "Not a name!": {} }];
/** What the entries of a list or a map need beside the key under test. */
const SIBLINGS = { list: { id: "a" }, servers: { url: "https://example.com" }, backends: { url: "wss://example.com" } };
/** New keys that start nothing, and so hold at once in a config that the last release stored. */
const HARMLESS = /^agents\.defaults\.userTimezone$|tools\.swarm\b|^diagnostics(?:\.enabled)?$/;
/** New keys that only choose among skills. They hold at once too, or an upgrade would offer what they turn off. */
const CHOOSING = /^agents\.[\w.*]+\.skills(?:\.0)?$|^skills(?:\.entries(?:\.\*(?:\.enabled|\.config)?)?)?$/;

/** Every key of a JSON Schema, with `0` for an index and `*` for a name. */
function keysOf(schema, prefix = ""): string[] {
  if (typeof schema !== "object") return [];
  return [
    ...[schema.anyOf, schema.oneOf, schema.allOf].flat().flatMap((option) => keysOf(option, prefix)),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, it]) => [
      prefix + key,
      ...keysOf(it, `${prefix}${key}.`),
    ]),
    ...keysOf(schema.items, `${prefix}0.`),
    ...keysOf(schema.additionalProperties, `${prefix}*.`),
  ];
}

function documentWith([step, ...rest], value, parent = "") {
  if (step === undefined) return value;
  const inner = documentWith(rest, value, step);
  if (step === "0") return [{ ...SIBLINGS[parent], ...inner }];
  return step === "*" ? { a: { ...SIBLINGS[parent], ...inner } } : { [step]: inner };
}

function refusalOf(load, document): string | undefined {
  try {
    load(JSON.stringify(document));
  } catch (error) {
    return error.message;
  }
}

const oldKeys = new Set(keysOf(releasedSchema()));
const newKeys = [...new Set(keysOf(configJsonSchema()))].filter((key) => !oldKeys.has(key));

test("a config that the last release accepted loads, whatever it has under a key that is new", () => {
  const accepted = newKeys
    .flatMap((key) => VALUES.map((value) => documentWith(key.split("."), value)))
    .filter((document) => !refusalOf(loadAsReleased, document));
  expect(accepted).toContainEqual({ tools: { exec: { runner: true } } });
  expect(accepted).toContainEqual({ mcp: { servers: { a: { ...SIBLINGS.servers, runner: true } } } });
  expect(accepted.flatMap((document) => refusalOf(loadConfig, document) ?? [])).toEqual([]);
});

test("every new key waits for its config to be stored again, unless it starts nothing", async () => {
  const listed = newKeysOf(await loadConfigParts());
  const isListed = (key) => listed.some((it) => `${key.replaceAll(".0", ".*")}.`.startsWith(`${it}.`));
  expect(newKeys.filter((key) => !isListed(key) && !HARMLESS.test(key) && !CHOOSING.test(key))).toEqual([]);
});
