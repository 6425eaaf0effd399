import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { EXTENSIONS } from "../../scripts/tables/extensions.ts";
import { packageRoot } from "../../src/cli/paths.ts";
import { makeFolder, removeFolder } from "../support/index.ts";
import { cleanEnvironment } from "../support/process.ts";

const COPIED = [
  "src",
  "durable-objects",
  "bin",
  "scripts/tables/cli.ts",
  "package.json",
  "tsconfig.json",
  "wrangler.toml",
];

test.each(EXTENSIONS)(
  "without the folder of %s and its lines in the default list, Covey builds and delegates",
  (name) => {
    const cwd = makeFolder();
    onTestFinished(() => removeFolder(cwd));
    for (const path of COPIED) cpSync(join(packageRoot, path), join(cwd, path), { recursive: true });
    symlinkSync(join(packageRoot, "node_modules"), join(cwd, "node_modules"));
    rmSync(join(cwd, "src/extensions", name), { recursive: true });
    const listPath = join(cwd, "src/extensions/defaults.ts");
    const list = readFileSync(listPath, "utf8");
    const [line, variable] = list.match(new RegExp(`import (\\w+) from "./${name}/index.ts";`)) ?? ["", "none"];
    writeFileSync(listPath, list.replace(line, "").replace(new RegExp(`(?<=[[ ])${variable}(,|(?=]))`), ""));

    const run = (...args) => spawnSync(process.execPath, args, { cwd, encoding: "utf8", env: cleanEnvironment() });
    for (const project of ["tsconfig.json", "src/cli/tsconfig.json"]) {
      expect(run("node_modules/typescript/bin/tsc", "--project", project)).toMatchObject({ status: 0, stdout: "" });
    }
    expect(run("bin/covey.js", "run", "Name a river and a mountain.").stderr).toMatch(/├─ .*success.*\n└─ .*success/);
  },
);
