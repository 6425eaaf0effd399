// A batch's input and output, and a workflow's script.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import * as fc from "fast-check";
import { afterAll, expect, vi } from "vitest";
import { itemsOf, resultsText } from "../../../src/extensions/workflows/cli/items.ts";
import { readSheet } from "../../../src/extensions/workflows/cli/rows.ts";
import { Interpreter } from "../../../src/extensions/workflows/script/interpreter.ts";
import { ScriptError } from "../../../src/extensions/workflows/script/protocol.ts";
import { makeFolder, removeFolder } from "../../support/folders.ts";
import { holds, joined, mixOf, unlessExplained } from "./properties.ts";

// workerd gives a `.wasm` import as a compiled module.
vi.mock("quickjs-wasi/quickjs.wasm", async () => {
  const [{ readFileSync }, { createRequire }] = [await import("node:fs"), await import("node:module")];
  const path = createRequire(import.meta.url).resolve("quickjs-wasi/quickjs.wasm");
  return { default: new WebAssembly.Module(readFileSync(path)) };
});

const folder = makeFolder();
afterAll(() => removeFolder(folder));

function sheetOf(content: string | Buffer) {
  writeFileSync(join(folder, "items"), content);
  return readSheet(join(folder, "items"), ["body"]);
}

const cell = joined(fc.constantFrom("a", "é", "😀", "=1", "-5", " ", "\n", "{{body}}", "$&", ...',;\t|"'), 4).map(
  (it) => it.trim(),
);
const columnName = fc.constantFrom(
  "",
  "a",
  "a 3",
  "a 4",
  "column 3",
  "constructor",
  "__proto__",
  "length",
  "Result",
  "x,y",
);
const anyTable = fc.array(columnName, { minLength: 1, maxLength: 4 }).chain((names) => {
  const row = fc.array(cell, { minLength: names.length + 1, maxLength: names.length + 1 });
  return fc.record({
    names: fc.constant(["body", ...names]),
    rows: fc.array(
      row.map(([body, ...rest]) => [`#${body}`, ...rest]),
      { minLength: 1, maxLength: 3 },
    ),
  });
});
const saving = fc.record({
  delimiter: fc.constantFrom(...",;\t|"),
  end: fc.constantFrom("\n", "\r\n", "\r"),
  encoding: fc.constantFrom("utf8", "utf16le"),
  above: fc.constantFrom("", "Export of May\n\n"),
});
holds(
  "every cell of a table is read, however a spreadsheet saved it",
  100,
  [anyTable, saving],
  ({ names, rows }, { delimiter, end, encoding, above }) => {
    const quoted = (text) =>
      /["\n]/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
    const text = above + [names, ...rows].map((row) => `${row.map(quoted).join(delimiter)}\n`).join("");
    const sheet = sheetOf(Buffer.from(`\ufeff${text.replaceAll("\n", end)}`, encoding));
    expect(sheet.rows.map((row) => sheet.columns.map((name) => row[name]).filter(Boolean))).toEqual(
      rows.map((row) => row.filter(Boolean)),
    );
    expect(itemsOf(sheet, "Do {{ Body }}").map(({ task }) => task)).toEqual(rows.map(([body]) => `Do ${body}`));
  },
);

const anyFile = fc.tuple(
  fc.constantFrom("body,id\n", "body\n", '{"body":1}\n', '[{"body":"a"},', ""),
  mixOf('{"body":', '{"id":1}', "null", "9".repeat(20), ...',;"[]{}'),
);
holds(
  "any file gives an item with an id of its own for each row, or its fault is explained",
  150,
  [anyFile],
  (parts) => {
    const sheet = unlessExplained(() => sheetOf(parts.join("")));
    if (sheet) expect(new Set(itemsOf(sheet, "{{body}}").map(({ id }) => id)).size).toBe(sheet.rows.length);
  },
);

const record = fc.dictionary(columnName, cell, { maxKeys: 3, noNullPrototype: true });
const finished = fc.array(fc.record({ row: record, value: fc.oneof(record, cell) }), { minLength: 1, maxLength: 3 });
holds(
  "the CSV of results holds each cell and each field once, as text, and nothing else",
  200,
  [finished, fc.constantFrom(...",;\t")],
  (items, delimiter) => {
    const sheet = sheetOf(items.map(({ row }) => JSON.stringify({ body: "b", ...row })).join("\n"));
    const results = items.map(({ value }) => ({ outcome: "success", result: JSON.stringify(value), value }));
    const [head, ...lines] = parse(resultsText({ ...sheet, delimiter }, results, true), { delimiter, bom: true });
    expect(new Set(head).size).toBe(head.length);
    for (const [n, { row, value }] of items.entries()) {
      expect(lines[n].filter((it) => /^\s*(=|-5\D)/.test(it) && !/^-[\d,-]+$/.test(it))).toEqual([]);
      const expected = [
        "b",
        "success",
        ...Object.values(row),
        ...(typeof value === "string" ? [value] : Object.values(value)),
      ];
      expect(
        lines[n]
          .map((it) => it.replace(/^'/, ""))
          .filter(Boolean)
          .sort(),
      ).toEqual(expected.filter(Boolean).sort());
    }
  },
);

async function withInterpreter(work) {
  const interpreter = await Interpreter.create(() => 0);
  try {
    work(interpreter);
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    return error.message;
  } finally {
    interpreter.dispose();
  }
}

const AsyncFunction = (async () => {}).constructor;
const source = joined(
  fc.constantFrom(
    "return ",
    "await a",
    "a",
    ";",
    "\n",
    "// c",
    "/*",
    "*/",
    "`",
    "'",
    "(",
    ")",
    "{",
    "}",
    "});(function(){",
    "export ",
    "é",
  ),
  4,
);
holds(
  "a script is taken just if V8 takes it for a function's body, and an error names one of its lines",
  100,
  [source],
  async (script) => {
    const problem = await withInterpreter((interpreter) => interpreter.check(script));
    if (problem === undefined) return AsyncFunction(script);
    expect(() => AsyncFunction(script)).toThrow(SyntaxError);
    expect(Number(/^Line (\d+): SyntaxError/.exec(problem)[1])).toBeLessThanOrEqual(script.split("\n").length);
  },
);

const filler = joined(fc.constantFrom("\n", "\r\n", "// script:99\n", "/* a\nb */", "`😀\n`;", "await 1;", "'é';"), 8);
const fault = fc.constantFrom(
  "null.a;",
  "throw new Error('at script:99');",
  "missing();",
  "await Promise.reject(new Error('no'));",
  "let 1;",
);
holds(
  "a script's error names the line that its author sees",
  30,
  [filler, fault, filler],
  async (above, statement, below) => {
    const script = above + statement + below;
    let thrownAt: number;
    const problem = await withInterpreter((interpreter) => {
      interpreter.start({ script }, 1, 0, (message, _, line) => {
        thrownAt = message.line ?? line;
      });
    });
    expect(thrownAt ?? Number(/^Line (\d+)/.exec(problem)[1])).toBe(above.split("\n").length);
  },
);
