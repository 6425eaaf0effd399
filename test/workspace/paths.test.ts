import { posix } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { resolvePath } from "../../src/objects/workspace/paths.ts";
import { Refusal } from "../../src/refusal.ts";

test.each([
  ["notes/a.md", "notes/a.md"],
  ["./notes//b/../a.md", "notes/a.md"],
  ["/workspace/notes/", "notes"],
  ["~/a.md", "a.md"],
  ["~a.md", "~a.md"],
  ["/workspace", ""],
  ["..a/%2e%2e/ü 😀", "..a/%2e%2e/ü 😀"],
])("%s is stored as %s", (written, stored) => {
  expect(resolvePath(written)).toBe(stored);
});

test.each([
  ["../a", /outside the workspace/],
  ["a/../../a", /outside the workspace/],
  ["/workspace/../a", /outside the workspace/],
  ["/workspace2/a", /outside the workspace/],
  ["/notes/a", /outside the workspace/],
  ["./~/a", /stands for the workspace/],
  ["a\0b", /control characters/],
  ["a\ud800", /broken Unicode/],
  ["a".repeat(limits.pathChars + 1), /at most 1024 characters/],
  ["a/".repeat(limits.pathDepth + 1), /at most 64 folders/],
])("a bad path is refused with its fault (%#)", (written, reason) => {
  expect(() => resolvePath(written)).toThrow(reason);
});

test("any path is refused, or names the place in the workspace that POSIX would", async () => {
  const piece = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom("/", "/", "..", ".", "a", "b/", "../", "~", "/workspace", "\\", " ") },
    fc.string({ unit: "binary", maxLength: 2 }),
  );
  let accepted = 0;
  const property = fc.property(fc.array(piece, { maxLength: 10 }), (pieces) => {
    const written = pieces.join("");
    let stored: string;
    try {
      stored = resolvePath(written);
    } catch (error) {
      return error instanceof Refusal;
    }
    accepted++;
    const absolute = posix.resolve("/workspace", written.replace(/^~(?=\/|$)/, "/workspace"));
    expect(absolute).toBe(stored ? `/workspace/${stored}` : "/workspace");
    expect(resolvePath(stored)).toBe(stored);
  });
  await fc.assert(property, { seed: 6, numRuns: 5000 });
  expect(accepted).toBeGreaterThan(1000);
});
