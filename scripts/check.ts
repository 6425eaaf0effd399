import { spawnSync } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../src/cli/paths.ts";
import { wrongImports } from "./layers.ts";

process.chdir(packageRoot);

check("format and lint", () => runTool("@biomejs/biome/bin/biome", "check", "--error-on-warnings"));
for (const project of globSync(["tsconfig*.json", "src/**/tsconfig*.json"])) {
  check(`types of ${project}`, () => runTool("typescript/bin/tsc", "--project", project));
}
check("the core imports no extension, nor one extension another, and folders form no cycle", () => {
  const files = globSync(["src/**/*.{ts,tsx}", "durable-objects/**/*.ts"]).map((file) => file.replaceAll("\\", "/"));
  const faults = wrongImports(Object.fromEntries(files.map((file) => [file, readFileSync(file, "utf8")])));
  for (const fault of faults) console.error(fault);
  return faults.length === 0;
});

function check(name: string, passes: () => boolean): void {
  const passed = passes();
  console.log(`${passed ? "ok" : "FAILED"}: ${name}`);
  if (!passed) process.exitCode = 1;
}

function runTool(script: string, ...args: string[]): boolean {
  return spawnSync(process.execPath, [join("node_modules", script), ...args], { stdio: "inherit" }).status === 0;
}
