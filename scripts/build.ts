// Builds dist/, which is what the package runs. It mirrors src/, and holds every library but the `dependencies`.
import { rmSync } from "node:fs";
import { packageRoot } from "../src/cli/paths.ts";
import { buildCli, buildClient, buildWorker } from "./build/code.ts";
import { buildCompute } from "./build/compute.ts";
import { writeNotices } from "./build/notices.ts";
import { buildTypes } from "./build/types.ts";

process.chdir(packageRoot);
rmSync("dist", { recursive: true, force: true });
const [worker, cli, client] = await Promise.all([
  buildWorker(),
  buildCli(),
  buildClient(),
  buildTypes(),
  buildCompute("dist/compute"),
]);
writeNotices([worker, cli, client].flatMap(({ inputs }) => Object.keys(inputs)));
