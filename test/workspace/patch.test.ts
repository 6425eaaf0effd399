import * as fc from "fast-check";
import { expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { replaceOnce } from "../../src/objects/workspace/edit.ts";
import { applyHunks } from "../../src/objects/workspace/patch/hunks.ts";
import { parsePatch } from "../../src/objects/workspace/patch/parse.ts";
import { changeText } from "../../src/objects/workspace/text.ts";
import { Refusal } from "../../src/refusal.ts";

const framed = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");
const update = (text, ...lines) => applyHunks("f", text, parsePatch(framed("*** Update File: f", ...lines))[0].hunks);

test("a patch names files to add, to delete and to move", () => {
  const patch = framed(
    "*** Add File: a",
    "+1",
    "",
    "+2",
    "*** Delete File: b",
    "",
    "*** Update File: c",
    "*** Move to: d",
  );
  expect(parsePatch(`\n${patch}\n`)).toEqual([
    { kind: "add", path: "a", text: "1\n\n2\n" },
    { kind: "delete", path: "b" },
    { kind: "update", path: "c", moveTo: "d", hunks: [] },
  ]);
});

test.each([
  ["an anchor picks among equal lines", "f\nx\ng\nx\n", ["@@ g", "-x", "+y"], "f\nx\ng\ny\n"],
  ["an anchor may be repeated as context", "f\nx\n", ["@@ f", " f", "-x", "+y"], "f\ny\n"],
  ["lines are added below their anchor", "f\ng\n", ["@@ f", "+x"], "f\nx\ng\n"],
  ["lines without context go to the end", "f\n", ["@@", "+x"], "f\nx\n"],
  ["a hunk can be tied to the end", "x\nx\n", ["-x", "+y", "*** End of File"], "x\ny\n"],
  ["context keeps the file's own indentation", "\tf\nx\n", ["   f", "-x", "+y"], "\tf\ny\n"],
  ["an exact match wins over an earlier loose one", " x\nx\n", ["-x", "+y"], " x\ny\n"],
  ["an empty line is context", "f\n\nx\n", [" f", "", "-x"], "f\n\n"],
  ["a missing last line break stays missing", "x", ["-x", "+y"], "y"],
  ["a unified diff's line numbers are ignored", "x\n", ["@@ -1,1 +1,1 @@", "-x", "+y"], "y\n"],
])("%s", (_, before, lines, after) => {
  expect(update(before, ...lines)).toBe(after);
});

test.each([
  ["*** Add File: a", /must start with/],
  ["*** Begin Patch\n*** Add File: a\n+x", /must end with/],
  [framed(), /names no file/],
  [framed("hello"), /Line 2 .*expected/],
  [framed("*** Add File: a", "x"), /Line 3 .*starts with "\+"/],
  [framed("*** Update File: a"), /at least one hunk/],
  [framed("*** Update File: a", "@@"), /the hunk is empty/],
  [framed("*** Delete File: a", "-x"), /takes no lines/],
  [framed(...Array(limits.editsPerCall + 1).fill("*** Delete File: a")), /at most 1000 hunks/],
])("a malformed patch is refused with its fault (%#)", (patch, reason) => {
  expect(() => parsePatch(patch)).toThrow(reason);
});

test("a hunk that does not match is refused with the lines that were looked for", () => {
  expect(() => update("a\n", "-b", "+c")).toThrow(/not in f.*\nb/);
});

test("a diff of any two texts turns the one into the other", async () => {
  const text = fc.oneof(fc.constantFrom("", " ", "a", "@@", "*** End Patch", "*** Add File: x", "+", "-"), fc.string());
  const line = fc.record({ mark: fc.constantFrom(" ", "-", "+"), text });
  const side = (lines, without) => lines.flatMap((it) => (it.mark === without ? [] : `${it.text}\n`)).join("");
  const property = fc.property(fc.array(line, { minLength: 1, maxLength: 12 }), (lines) => {
    expect(update(side(lines, "+"), ...lines.map((it) => it.mark + it.text))).toBe(side(lines, "-"));
  });
  await fc.assert(property, { seed: 6, numRuns: 2000 });
});

test("any jumble of a patch's lines is applied or refused, and never loses a line that it does not remove", async () => {
  const marks = ["*** Update File: f", "*** Move to: g", "*** End of File", "*** Add File: ", "@@", "@@ a", "@@ b", ""];
  const line = fc.oneof(
    { weight: 9, arbitrary: fc.constantFrom(...marks, " a", " b", " ", "-a", "-b", "+c", "+c") },
    fc.string({ unit: "binary", maxLength: 4 }),
  );
  const file = fc.array(fc.constantFrom("a\n", "b\n", " a\n", "\n"), { maxLength: 8 });
  let applied = 0;
  const property = fc.property(file, fc.array(line, { maxLength: 6 }), (before, lines) => {
    try {
      const { hunks } = parsePatch(framed("*** Update File: f", ...lines))[0];
      const after = applyHunks("f", before.join(""), hunks);
      const count = (mark) => hunks.flatMap((hunk) => hunk.lines).filter((it) => it.mark === mark).length;
      expect(after.split("\n").length - 1).toBe(before.length + count("+") - count("-"));
      applied++;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  });
  await fc.assert(property, { seed: 6, numRuns: 5000 });
  expect(applied).toBeGreaterThan(300);
});

test("edits are matched against the text as it was, and their new text is taken literally", () => {
  const edits = [
    { oldText: "b", newText: "a$&" },
    { oldText: "a", newText: "b" },
  ];
  expect(replaceOnce("f", "a b", edits)).toBe("b a$&");
});

test.each([
  [["x"], /oldText is not in f/],
  [["aa"], /more than once/],
  [["ab", "bc"], /edits\[1\].oldText overlaps/],
])("the edits %j are refused", (texts, reason) => {
  const edits = texts.map((oldText) => ({ oldText, newText: "" }));
  expect(() => replaceOnce("f", "aaabc", edits)).toThrow(reason);
});

test("a change keeps a file's CRLF and byte order mark, and refuses a file that is not text", () => {
  const changed = changeText("f", Buffer.from("\ufeffa\r\nb\r\n"), (text) => text.replace("a\nb", "a\nc"));
  expect(Buffer.from(changed).toString()).toBe("\ufeffa\r\nc\r\n");
  expect(() => changeText("f", Buffer.from([0xff]), (text) => text)).toThrow(/not UTF-8 text/);
});
