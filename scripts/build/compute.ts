import { globSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { FOR_WORKERD } from "../../src/cli/local/esbuild.ts";
import { COMPATIBILITY } from "../../src/cli/local/workerd-config.ts";
import { FOUND_MODULES } from "../../src/cli/modules.ts";
import { packageRoot } from "../../src/cli/paths.ts";

const { compatibilityDate } = COMPATIBILITY;

const WRANGLER_CONFIG = `name = "covey-compute"
main = "worker.js"
compatibility_date = "${compatibilityDate}"
compatibility_flags = ["nodejs_compat"]
# Only a service binding may reach it.
workers_dev = false
preview_urls = false
send_metrics = false
limits = { cpu_ms = 300_000 }
worker_loaders = [{ binding = "LOADER" }]
`;

/** Writes the Worker `covey-compute`, which holds the code of all jobs as text, and its config. */
export async function buildCompute(folder: string): Promise<void> {
  const resolveDir = join(packageRoot, "src");
  const files = globSync(
    FOUND_MODULES.jobs.map((pattern) => `${pattern}.ts`),
    { cwd: resolveDir },
  );
  const jobs = files.map((file) => `${basename(file, ".ts")}: () => import(${JSON.stringify(`./${file}`)})`);
  const entry = (contents: string): object => ({ ...FOR_WORKERD, splitting: false, stdin: { contents, resolveDir } });
  const { outputFiles } = await build({
    ...entry(`import { jobWorker } from "./compute/isolate.ts"; export default jobWorker({ ${jobs.join(", ")} });`),
    outfile: "jobs.js",
    minify: true,
    write: false,
  });
  const modules = Object.fromEntries(
    outputFiles.map(({ path, text, contents }) => [
      basename(path),
      path.endsWith(".wasm") ? Buffer.from(contents).toString("base64") : text,
    ]),
  );
  const code = JSON.stringify({ compatibilityDate, modules });
  await build({
    ...entry(`import { loaderWorker } from "./compute/loader.ts"; export default loaderWorker(${code});`),
    outfile: join(folder, "worker.js"),
  });
  writeFileSync(join(folder, "wrangler.toml"), WRANGLER_CONFIG);
}
