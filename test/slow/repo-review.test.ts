import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startProgram } from "../examples/example.ts";
import { fail, makeFolder, modelConfig, removeFolder, runCli, say, startModel } from "../support/index.ts";

test("every file is reviewed, a second agent checks each finding, and one report has what is left", async () => {
  const claims = ["It divides by zero.", "It is blue."].map((problem) => ({ line: 1, severity: "high", problem }));
  const model = await startModel(({ heard }) => {
    if (heard.includes("Sum up")) return say("One bad division.");
    if (heard.includes("claims a bug"))
      return say(JSON.stringify({ isReal: heard.includes("zero"), reason: "I looked." }));
    if (heard.includes("odd.js")) return fail(400, "No.");
    return say(JSON.stringify({ findings: heard.includes("1 1 / 0") ? claims : [] }));
  });
  const cwd = makeFolder();
  onTestFinished(() => Promise.all([model.close(), removeFolder(cwd)]));
  const files = { "bad.js": "1 / 0", "good.js": "1", "odd.js": "2", "logo.png": Buffer.from([0xff, 0]) };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  for (const args of [
    ["init", "-q"],
    ["add", "."],
  ])
    execFileSync("git", args, { cwd });
  const lister = startProgram("repo-review/files.js", {}, [cwd]);
  expect(await lister.exited).toBe(0);
  writeFileSync(join(cwd, "files.json"), lister.stdout);
  writeFileSync(join(cwd, "covey.json5"), JSON.stringify(modelConfig(model)));

  const script = resolve("examples/repo-review/review.js");
  const { code, stdout, stderr } = await runCli(["workflow", "run", script, "--args", "files.json"], { cwd });
  expect(code, stderr).toBe(0);
  expect(stdout.trim().split(/\n+/)).toEqual([
    "# Review",
    "Files: 3. Findings confirmed: 1. Rejected by the second agent: 1.",
    "One bad division.",
    "## Findings",
    "- **high** `bad.js:1`: It divides by zero. I looked.",
    "## Not covered",
    expect.stringMatching(/^- odd.js was not reviewed .*No\./),
    "- logo.png is large, or is not a text file.",
  ]);
  expect(model.calls.flatMap(({ offered }) => offered)).toEqual([]);
});
