import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { builtInDocument } from "../../scripts/clients/document.ts";
import { generatedFiles } from "../../scripts/clients/files.ts";
import { packageRoot } from "../../src/cli/paths.ts";

const read = (path) => readFileSync(join(packageRoot, path), "utf8");
const document = builtInDocument();
const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, it]) => ({ ...it, line: `${method.toUpperCase()} ${path}` })),
);

test("every operation has an id of its own", () => {
  const ids = operations.map((it) => it.operationId);
  expect(ids.filter((id, at) => !/^[a-z][A-Za-z0-9]+$/.test(id) || ids.indexOf(id) !== at)).toEqual([]);
});

test("a released operation keeps its id", () => {
  const present = operations.map((it) => `${it.operationId} ${it.line}`);
  const released = read("test/clients/released-ids.txt").trim().split("\n");
  expect(released.filter((line) => !present.includes(line))).toEqual([]);
});

test("every stream of events has their schema, and every reference leads to one", () => {
  const streams = operations.filter(
    (it) => it.responses[200]?.content?.["text/event-stream"] && it.line !== "POST /mcp",
  );
  const unnamed = streams.filter(
    (it) =>
      !/"contentSchema":\{"(\$ref|oneOf|anyOf)"/.test(JSON.stringify(it.responses[200].content["text/event-stream"])),
  );
  expect(streams.length).toBeGreaterThan(2);
  expect(unnamed.map((it) => it.line)).toEqual([]);
  const names = JSON.stringify(document).match(/(?<="#\/components\/schemas\/)\w+/g);
  expect(names.filter((name) => !document.components.schemas[name])).toEqual([]);
});

test("no pattern ends with the flags of a regular expression", () => {
  expect(JSON.stringify(document).match(/"pattern":"[^"]*\/[a-z]+"/g)).toBeNull();
});

test.for(Object.entries(generatedFiles()))("%s is what `npm run generate` writes", ([path, text]) => {
  expect(read(path) === text, "It is stale. Run `npm run generate`.").toBe(true);
});
