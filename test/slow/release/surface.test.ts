import { spawnSync } from "node:child_process";
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { COMMON_OPTIONS } from "../../../src/cli/command.ts";
import { loadConfig } from "../../../src/cli/config.ts";
import * as modules from "../../../src/cli/modules.ts";
import { releasedModule, releasedWorker } from "../../formats/release.ts";
import { makeFolder, removeFolder, startCovey } from "../../support/index.ts";

/** Differences that break no program, each with its reason. Empty this list at a release. */
const HARMLESS = [
  // The default is now the name in wrangler.toml, which is the same.
  /^deploy --name /,
  // Only what was made with the new feature has these values.
  /^response-property-enum-value-added: .* `(workflow|runner)` enum value/,
  // The last release refused every list of tools or functions that was not empty.
  /: POST \/v1\/chat\/completions: .*`(tools|functions)\b/,
  // The same bytes are read. The document now says that they are a file.
  /^request-body-type-changed: POST \/v1\/import: .*`binary`/,
  // The same words are read. The document now says that they mean a boolean.
  /^request-parameter-type-changed: GET \/v1\/sessions: .*`(archived|top)`/,
];
const harmful = (differences: string[]) => differences.filter((it) => !HARMLESS.some((pattern) => pattern.test(it)));

const folder = makeFolder();
afterAll(() => removeFolder(folder));

/** Each command, each of its forms, and each flag with what decides how it is typed and what it means when left out. */
async function commandLines({ moduleNames, loadModule }, commonOptions): Promise<string[]> {
  const lines = [];
  for (const name of moduleNames("commands")) {
    const { usage, options } = await loadModule("commands", name);
    lines.push(...usage.match(/^covey(?: [a-z-]+(?= |$)){1,2}/gm).filter((form) => !form.includes(" --")));
    for (const [flag, option] of Object.entries({ ...commonOptions, ...options }))
      lines.push(`${name} --${flag} ${JSON.stringify([option.type, option.short, option.multiple, option.default])}`);
  }
  return lines;
}

test("every command and flag of the last release is still there, with its type and default", async () => {
  const [old, { COMMON_OPTIONS: oldOptions }] = await Promise.all(
    ["cli/modules.ts", "cli/command.ts"].map(releasedModule),
  );
  const [released, today] = [await commandLines(old, oldOptions), await commandLines(modules, COMMON_OPTIONS)];
  expect(released).toContain("covey keys revoke");
  expect(harmful(released.filter((line) => !today.includes(line)))).toEqual([]);
});

test("every config that the last release shipped as an example loads", () => {
  const files = globSync(join(dirname(releasedWorker()), "../examples/**/*.json5"));
  expect(files.length).toBeGreaterThan(3);
  for (const file of files) expect(() => loadConfig(readFileSync(file, "utf8")), file).not.toThrow();
});

async function saveDocument(name: string, entry?: string): Promise<string> {
  const covey = await startCovey({ entry });
  const document = await covey.get("/openapi.json").finally(covey.close);
  writeFileSync(join(folder, name), JSON.stringify(document));
  return join(folder, name);
}

function breakingChanges(before: string, after: string): string[] {
  const words = ["breaking", before, after, "--flatten-allof", "--format", "json"];
  const { stdout, stderr, status } = spawnSync("oasdiff", words, { encoding: "utf8", maxBuffer: 1e9 });
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout).map(({ id, operation, path, text }) => `${id}: ${operation} ${path}: ${text}`);
}

describe.skipIf(spawnSync("oasdiff", ["--version"]).error)("oasdiff", () => {
  test("finds no breaking change in the OpenAPI document, and would in the other direction", async () => {
    const [released, today] = [await saveDocument("released.json", releasedWorker()), await saveDocument("today.json")];
    expect(harmful(breakingChanges(released, today))).toEqual([]);
    expect(breakingChanges(today, released).join()).toContain("api-path-removed");
  });
});
