import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { Metafile, OutputFile, Plugin } from "esbuild";
import { builtInWorker, cacheFolder, packageRoot } from "../paths.ts";
import { FOR_WORKERD } from "./esbuild.ts";

/** By name. The first to run is `MAIN_MODULE`. */
type Modules = Record<string, Module & { isOnlyForJobs?: boolean }>;
type Module = { type: "esm"; contents: string } | { type: "wasm"; contents: Uint8Array<ArrayBuffer> };

export const MAIN_MODULE = "worker.js";
/** Nothing is written there. */
const OUT = "bundle";

interface Bundle {
  /** The files that went into it, and those that say how. */
  sources: string[];
  fingerprint: string;
  modules: Modules;
}

/** Builds take turns, since each stops esbuild's one process, and another build would then never end. */
let lastBuild: Promise<unknown> = Promise.resolve();

/**
 * Bundles a Worker, or returns the last bundle if none of its sources has changed. The entry can import `worker` under
 * the name `covey:worker`, and must export the `classes`.
 */
export async function bundleWorker(entry: string, worker = builtInWorker, classes: string[] = []): Promise<Modules> {
  const name = createHash("sha256").update(`${entry} ${worker} ${process.version}`).digest("hex").slice(0, 16);
  const cacheFile = join(cacheFolder, `worker-${name}`);
  const cached: Bundle | undefined = existsSync(cacheFile) ? deserialize(readFileSync(cacheFile)) : undefined;
  if (cached && cached.fingerprint === fingerprintOf(cached.sources)) return cached.modules;

  const building = lastBuild.then(() => build(entry, worker, classes));
  lastBuild = building.catch(() => {});
  const bundle = await building;
  const draft = `${cacheFile}.${randomUUID()}`;
  mkdirSync(cacheFolder, { recursive: true });
  writeFileSync(draft, serialize(bundle));
  renameSync(draft, cacheFile);
  return bundle.modules;
}

/** A file's `ctime` changes with every write, and no installer or copy can set it back. */
function fingerprintOf(sources: string[]): string {
  const hash = createHash("sha256");
  for (const source of sources) {
    const stats = statSync(source, { throwIfNoEntry: false });
    hash.update(`${stats?.size} ${stats?.ctimeMs}\0`);
  }
  return hash.digest("hex");
}

async function build(entry: string, worker: string, classes: string[]): Promise<Bundle> {
  const esbuild = await import("esbuild");
  const isOwn = worker !== builtInWorker;
  const cwd = isOwn ? process.cwd() : packageRoot;
  const outdir = join(cwd, OUT);
  try {
    const core = isOwn ? await (await import("./core-alias.ts")).coreAliasFor(worker) : undefined;
    const { outputFiles, metafile } = await esbuild.build({
      ...FOR_WORKERD,
      absWorkingDir: cwd,
      entryPoints: { worker: entry },
      outdir,
      write: false,
      plugins: [aliases({ "covey:worker": worker, covey: core }), ...FOR_WORKERD.plugins],
    });
    if (isOwn) assertExports(worker, classes, metafile);
    const settings = ["package.json", "tsconfig.json", import.meta.filename, join(import.meta.dirname, "esbuild.ts")];
    const inputs = Object.keys(metafile.inputs).map((input) => input.replace(/ with \{.*\}$/, ""));
    const sources = [...inputs, ...settings].map((source) => resolve(cwd, source));
    const needed = neededBesideJobs(metafile);
    const modules = Object.fromEntries(
      outputFiles.map((file) => {
        const name = relative(outdir, file.path);
        return [name, { ...moduleOf(file), isOnlyForJobs: !needed.has(`${OUT}/${name}`) }];
      }),
    );
    return { sources, fingerprint: fingerprintOf(sources), modules };
  } finally {
    // Its helper process would keep its memory for as long as this one runs.
    await esbuild.stop();
  }
}

/** The outputs that the Worker can import without loading a job. */
function neededBesideJobs({ outputs }: Metafile): Set<string> {
  const isJob = (path: string): boolean =>
    /src\/(objects|extensions)\/[\w-]+\/jobs\//.test(outputs[path]?.entryPoint ?? "");
  const needed = new Set([`${OUT}/${MAIN_MODULE}`]);
  for (const output of needed) {
    for (const { path, kind } of outputs[output]?.imports ?? [])
      if (kind !== "dynamic-import" || !isJob(path)) needed.add(path);
  }
  return needed;
}

/** workerd parses every module at its start. Where jobs run in processes of their own, it need not have theirs. */
export function withoutJobs(modules: Modules): Modules {
  return Object.fromEntries(Object.entries(modules).filter(([, module]) => !module.isOnlyForJobs));
}

function assertExports(worker: string, classes: string[], { outputs }: Metafile): void {
  const exported = outputs[`${OUT}/${MAIN_MODULE}`]?.exports ?? [];
  const missing = classes.filter((name) => !exported.includes(name));
  if (missing.length > 0) throw new Error(`${worker} must export ${missing.join(", ")}, from covey.objects.`);
}

/** esbuild's own `alias` would redirect `covey/extensions/<name>` along with `covey`. */
function aliases(files: Record<string, string | undefined>): Plugin {
  return {
    name: "aliases",
    setup(bundler) {
      bundler.onResolve({ filter: /^covey(:worker)?$/ }, ({ path }) => ({ path: files[path] }));
    },
  };
}

function moduleOf({ path, contents, text }: OutputFile): Module {
  return path.endsWith(".wasm")
    ? { type: "wasm", contents: new Uint8Array(contents) }
    : { type: "esm", contents: text };
}
