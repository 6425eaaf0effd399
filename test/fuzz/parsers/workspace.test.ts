// Patches, edits, and the small languages of the shell's programs.
import * as fc from "fast-check";
import { InMemoryFs } from "just-bash/browser";
import { expect, test } from "vitest";
import { replaceOnce } from "../../../src/objects/workspace/edit.ts";
import { applyHunks } from "../../../src/objects/workspace/patch/hunks.ts";
import { parsePatch } from "../../../src/objects/workspace/patch/parse.ts";
import { awk } from "../../../src/objects/workspace/shell/programs/awk/run.ts";
import { Failure, Unsupported } from "../../../src/objects/workspace/shell/programs/errors.ts";
import { grep } from "../../../src/objects/workspace/shell/programs/grep.ts";
import { parseAll, stringify } from "../../../src/objects/workspace/shell/programs/jq/json.ts";
import { jq } from "../../../src/objects/workspace/shell/programs/jq/run.ts";
import { globPattern, Pattern } from "../../../src/objects/workspace/shell/programs/pattern.ts";
import { printf } from "../../../src/objects/workspace/shell/programs/printing.ts";
import { Process } from "../../../src/objects/workspace/shell/programs/process.ts";
import { sed } from "../../../src/objects/workspace/shell/programs/sed/run.ts";
import { scriptsIn } from "../../workspace/shell/compare.ts";
import { FILES } from "../../workspace/shell/fixture.ts";
import { holds, joined, mixOf, unlessRefused } from "./properties.ts";

const headers = ["\n*** Update File: f", "\n*** Add File: ", "\n*** Move to: ", "\n*** End of File", "\n@@", "a"];
const patchBody = mixOf(...headers, "\n+", "\n-", "\n ", "\n-a", "\n+b");
holds("any text between a patch's frame is refused or applied", 1000, [mixOf("a\n"), patchBody], (file, body) => {
  const operations = unlessRefused(() => parsePatch(`*** Begin Patch\n*** Update File: f${body}\n*** End Patch`));
  for (const { hunks = [] } of operations ?? []) {
    const changed = unlessRefused(() => applyHunks("f", file, hunks));
    const added = hunks.flatMap((hunk) => hunk.lines).filter((line) => line.mark === "+");
    if (changed !== undefined) for (const { text } of added) expect(changed).toContain(text);
  }
});

const filler = mixOf("$&", "$1");
holds(
  "edits change their own places and nothing else, in either order",
  200,
  [filler, filler, filler],
  (between, first, second) => {
    const edits = [
      { oldText: "«2»", newText: second },
      { oldText: "«1»", newText: first },
    ];
    expect(replaceOnce("f", `«1»${between}«2»${between}`, edits)).toBe(first + between + second + between);
  },
);

function processOf(name: string, args: string[], stdin = "") {
  let steps = 0;
  const meter = {
    step(more) {
      steps += more;
      if (steps > 3000) throw new Unsupported("a loop without end");
    },
  };
  const exec = async () => ({ stdout: "", stderr: "", exitCode: 0 });
  return new Process(name, args, { fs: new InMemoryFs(), cwd: "/", stdin, exec }, meter);
}

const json = fc.tuple(fc.jsonValue({ maxDepth: 3, stringUnit: "binary" }), fc.constantFrom(0, 2, "\t"));
holds("jq reads and writes JSON as JavaScript does", 200, [json], ([value, indent]) => {
  const text = JSON.stringify(value, null, indent);
  const read = [...parseAll(`${text}\n${text}`, processOf("jq", []))];
  expect(read.map((it) => JSON.parse(stringify(it, "  ")))).toEqual([JSON.parse(text), JSON.parse(text)]);
});

test("jq's tonumber reads the longest text of digits once", async () => {
  const process = processOf("jq", ["-R", 'try tonumber catch "no number"'], `${"1".repeat(1_000_000)}x`);
  await jq(process);
  expect(process.stdout).toBe('"no number"\n');
});

test("jq refuses a fold whose first state uses the fold's own variable", async () => {
  await expect(jq(processOf("jq", ["-n", "reduce 1 as $a ($a; .)"]))).rejects.toThrow("$a is not defined");
});

const atom = fc.constantFrom("a", "b", "é", ".", "[ab]", "[^a]", "[a-é]", "\\.", "\\*", "(a|b.)", "(ab)");
const term = fc.tuple(atom, fc.constantFrom("", "", "*", "+", "?", "{2}", "{1,2}")).map((it) => it.join(""));
const subject = joined(fc.constantFrom(..."abé.*😀"), 6);
holds(
  "a POSIX pattern, in either dialect, matches what JavaScript's does",
  300,
  [joined(term, 4), fc.constantFrom("", "^"), fc.constantFrom("", "$"), subject],
  (terms, start, end, text) => {
    const extended = start + terms + end;
    const basic = extended.replace(/[(){}|+?]/g, "\\$&");
    const found = [
      new Pattern(extended, { dialect: "extended" }, undefined),
      new Pattern(basic, { dialect: "basic" }, { step() {} }),
    ];
    expect(found.map((pattern) => pattern.test(text))).toEqual(Array(2).fill(new RegExp(extended, "u").test(text)));
  },
);

const fileName = fc.string({ unit: fc.constantFrom(..."ab.+(){}^$|é😀[]*?\\ -!"), minLength: 1, maxLength: 6 });
holds(
  "a glob matches the name that it spells, with any one character or any end left open",
  200,
  [fileName],
  (name) => {
    const [first, ...rest] = [...name].map((it) => it.replace(/[[\]*?\\]/, "\\$&"));
    for (const glob of [first + rest.join(""), `?${rest.join("")}`, `${first}*`])
      expect(globPattern(glob, undefined).test(name), glob).toBe(true);
    expect(globPattern(first + rest.join(""), undefined).test(`${name}x`)).toBe(false);
  },
);

/** The scripts that are compared with bash, with a few tokens removed, or brought in from another. */
function mutantsOf(name: string) {
  const quoted = new RegExp(`\\b${name} (?:-\\w+ )*'([^']+)'`, "g");
  const scripts = scriptsIn("same.txt").flatMap((line) =>
    [...line.matchAll(quoted)].map(([, it]) => it.match(/\w+|\\?./gs)),
  );
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...scripts), fc.nat(), fc.nat(3));
  return fc
    .tuple(fc.constantFrom(...scripts), fc.array(edit, { minLength: 1, maxLength: 2 }))
    .map(([tokens, edits]) => {
      const apply = (script, [at, removed, other, from, added]) =>
        script.toSpliced(at % (script.length + 1), removed, ...other.slice(from % other.length).slice(0, added));
      return edits.reduce(apply, tokens).join("");
    });
}

for (const [name, program, cases, input, flags] of [
  ["jq", jq, 150, FILES["data.json"], ["-c", "-s"]],
  ["awk", awk, 400, FILES["log.txt"], ["-F ", "-F="]],
  ["sed", sed, 400, FILES["log.txt"], ["-n", "-E"]],
  ["grep", grep, 200, FILES["log.txt"], ["-o", "-Eo", "-Pi", "-w"]],
  ["printf", printf, 200, "", ["--"]],
]) {
  holds(
    `${name} runs a changed script, or ends with an error of its own`,
    cases,
    [mutantsOf(name), fc.constantFrom(...flags)],
    async (script, flag) => {
      try {
        await program(processOf(name, [flag, script, ...(input ? [] : ["12", "a"])], input));
      } catch (error) {
        const isTooDeep = error instanceof RangeError && /call stack/.test(error.message);
        if (!(error instanceof Failure || error instanceof Unsupported || isTooDeep)) throw error;
      }
    },
  );
}
