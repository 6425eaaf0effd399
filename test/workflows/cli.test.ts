import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { itemsOf, resultsText } from "../../src/extensions/workflows/cli/items.ts";
import { readSheet } from "../../src/extensions/workflows/cli/rows.ts";
import {
  gate,
  makeFolder,
  removeFolder,
  runCli,
  say,
  startCli,
  startCovey,
  startModel,
  until,
  use,
  YIELD,
} from "../support/index.ts";
import { helpers, obey, pricedConfig } from "./support.ts";

const model = await startModel(obey);
const covey = await startCovey({ config: pricedConfig(model) });
const cwd = makeFolder();
const place = { cwd, env: { COVEY_URL: covey.url, COVEY_KEY: covey.key } };
const asked = (text) => model.calls.filter((call) => call.heard.includes(text)).length;
const file = (name, content) => {
  writeFileSync(join(cwd, name), content);
  return join(cwd, name);
};
beforeEach(() => {
  model.script = obey;
});
afterAll(() => Promise.all([covey.close(), model.close(), removeFolder(cwd)]));

const CLEAN = 'id,body\na,"Café, closed"\nb,"two\nlines"\n';
test.each([
  ["a byte order mark and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
  ["Windows-1252", Buffer.from(CLEAN, "latin1")],
  ["semicolons, a title and empty rows", 'Tickets;\n;\nID; Body ;\na;Café, closed;\n;;\nb;"two\nlines";\n'],
  ["a name over two lines", 'id,"Seen\nby",body\na,,"Café, closed"\nb,,"two\nlines"\n'],
  ["JSON Lines", '{"id":"a","body":"Café, closed"}\r\n\r\n{"id":"b","body":"two\\nlines"}'],
])("a file with %s gives the same tasks as a clean one", (_name, content) => {
  expect(itemsOf(readSheet(file("rows.txt", content), ["body"]), "Say {{ body }}")).toEqual([
    { id: "a", task: "Say Café, closed" },
    { id: "b", task: "Say two\nlines" },
  ]);
});

test.each([
  ["id,text\n1,x\n", 'no column "body". Its columns are: id, text'],
  ["id,body\n1,x\n2,y,z\n", "Line 3 has more cells"],
  ['{"body":"x"}\n{"body":\n', "Line 2"],
  ["body\n", "no rows"],
])("the file %j is refused, with the cause", (content, cause) => {
  expect(() => readSheet(file("bad.txt", content), ["body"])).toThrow(cause);
});

test("a long number keeps its digits, in the task and beside the result", () => {
  const sheet = readSheet(file("long.jsonl", '{"id":1234567890123456789}'), ["id"]);
  expect(itemsOf(sheet, "Read {{id}}")).toEqual([{ id: "1234567890123456789", task: "Read 1234567890123456789" }]);
  for (const asCsv of [true, false]) expect(resultsText(sheet, [{ id: "" }], asCsv)).toContain("1234567890123456789");
});

test("--retry-failed starts no new batch, and a .csv file is never divided by tabs", async () => {
  const args = ["batch", file("in.tsv", "id\ttask\n1\techo tabs\n"), "--out", "tabs.csv"];
  expect((await runCli([...args, "--retry-failed"], place)).stderr).toContain("No earlier batch");
  expect(asked("echo tabs")).toBe(0);
  await runCli(args, place);
  expect(readFileSync(join(cwd, "tabs.csv"), "utf8")).toContain("1,echo tabs,tabs,success");
});

test("covey batch can be left and joined, writes results beside the rows, and retries only what failed", async () => {
  const held = gate();
  model.script = (call) =>
    call.heard.includes("second") ? obey({ heard: "refuse" }) : say(held.opened, '{"kind":"=1+1","body":"b"}');
  file("in.csv", "id;body\n7;first\n8;second\n9;\n");
  const args = ["batch", "in.csv", "--task", "Classify {{body}}", "--schema", '{"type":"object"}', "--out", "out.csv"];
  const left = startCli(args, place);
  await until(() => left.stderr.includes("agents done"));
  await left.kill("SIGINT");
  expect(left.stderr).toContain("joins it again");
  held.open();
  const joined = await runCli(args, place);
  expect(joined).toMatchObject({ code: 1, stderr: expect.stringMatching(/2 of 2 agents done, 1 failed, \$0\.0020/) });
  expect(readFileSync(join(cwd, "out.csv"), "utf8").split("\r\n")).toEqual([
    "\uFEFFid;body;kind;result_body;outcome;error;usd",
    "7;first;'=1+1;b;success;;0.002",
    expect.stringMatching(/^8;second;;;error;.*will not/),
    "9;;;;error;The row has nothing to ask about.;",
    "",
  ]);
  model.script = () => say('{"kind":"late"}');
  await runCli([...args, "--retry-failed"], place);
  expect(readFileSync(join(cwd, "out.csv"), "utf8")).toContain("8;second;late;;success");
  expect([asked("first"), asked("second")]).toEqual([1, 2]);
});

test("covey workflow run names an error's line, and --rerun goes on from the mended file", async () => {
  const script = "const said = await agents.run(args.task);\n";
  const args = ["workflow", "run", "flow.js", "--args", '{"task":"echo once"}'];
  file("flow.js", `${script}return sayd;`);
  expect(await runCli(args, place)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Line 2: ReferenceError"),
  });
  file("flow.js", `${script}return said;`);
  expect(await runCli([...args, "--rerun"], place)).toMatchObject({ code: 0, stdout: "once\n" });
  expect(asked("echo once")).toBe(1);
});

test("covey run shows a workflow as one line, with its failures", async () => {
  const script = `await Promise.allSettled(["echo a", "echo b", "refuse"].map((task) => agents.run(task))); return 1;`;
  model.script = (call) => {
    if (call.who !== "boss") return obey(call);
    return call.used.length === 0 ? use(["workflow", { script, label: "survey" }], YIELD) : say("DONE");
  };
  const { stderr } = await runCli(["run", "WHO_boss"], place);
  expect(stderr).toMatch(
    /└─ survey: success, [\d.ms]+, 3 of 3 agents done, 1 failed, \$0\.0040\n +✗ refuse: .*will not\.\n$/,
  );
});

test("a batch's results can be read after an export and an import, and a rerun there reuses them", async () => {
  const [from, to] = [await covey.tenant(pricedConfig(model)), await covey.tenant()];
  const { runId } = await helpers(from).batch({ items: ["echo moved", "refuse"].map((task, id) => ({ id, task })) });
  await from.expectAtRest();
  const body = await (await from.fetch("/v1/export")).text();
  await to.client.fetch("/v1/import", { method: "POST", body, headers: { "content-type": "application/x-ndjson" } });
  expect(await helpers(to).results(runId)).toEqual(await helpers(from).results(runId));
  expect((await helpers(to).rerun(runId)).progress).toMatchObject({ reused: 1, failed: 1 });
  expect(asked("echo moved")).toBe(1);
});
