import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packageRoot } from "../../src/cli/paths.ts";
import { makeFolder, removeFolder } from "../support/folders.ts";

test("the launcher does not install through a node_modules that is a link", () => {
  const cwd = makeFolder();
  onTestFinished(() => removeFolder(cwd));
  for (const path of ["bin", "scripts/launch.js"])
    cpSync(join(packageRoot, path), join(cwd, path), { recursive: true });
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  writeFileSync(join(cwd, "package-lock.json"), '{ "packages": { "node_modules/a": { "version": "1.0.0" } } }');
  writeFileSync(join(cwd, "script.js"), "");
  mkdirSync(join(cwd, "shared/library"), { recursive: true });
  symlinkSync(join(cwd, "shared"), join(cwd, "node_modules"));

  const result = spawnSync(process.execPath, ["scripts/launch.js", "script.js"], { cwd, encoding: "utf8" });
  expect(result).toMatchObject({ status: 0, stderr: expect.stringContaining("node_modules is a link") });
  expect(readdirSync(join(cwd, "shared"))).toEqual(["library"]);
});
