import { cpSync, globSync, readFileSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type Metafile, type Plugin } from "esbuild";
import manifest from "../../package.json" with { type: "json" };
import { FOR_WORKERD } from "../../src/cli/local/esbuild.ts";
import { FOUND_MODULES } from "../../src/cli/modules.ts";

const CLI_FOLDERS = "{cli,extensions/*/cli}/**";
/** A further Worker that the CLI starts. It may import TypeScript and libraries, and keeps its name when built. */
const OTHER_WORKERS = `${CLI_FOLDERS}/*.worker.js`;
const INSTALLED = Object.keys(manifest.dependencies);
const MIRROR = { outbase: "src", outdir: "dist" };

function sources(...patterns: string[]): string[] {
  return globSync(patterns.map((pattern) => `src/${pattern}`));
}

export async function buildWorker(): Promise<Metafile> {
  const { metafile } = await build({
    ...FOR_WORKERD,
    ...MIRROR,
    entryPoints: sources("index.ts", "core.ts", "extensions/*/index.ts", OTHER_WORKERS),
    external: [...FOR_WORKERD.external, ...INSTALLED],
    chunkNames: "chunks/[name]-[hash]",
    assetNames: "chunks/[name]-[hash]",
  });
  return metafile;
}

/** One file with no imports, so that a page can load it as it is. */
export async function buildClient(outdir = MIRROR.outdir): Promise<Metafile> {
  const { metafile } = await build({
    ...MIRROR,
    outdir,
    entryPoints: sources("client/index.ts"),
    bundle: true,
    metafile: true,
    platform: "browser",
    format: "esm",
    target: "es2022",
    logLevel: "silent",
  });
  return metafile;
}

export async function buildCli(): Promise<Metafile> {
  const found = Object.values(FOUND_MODULES).flatMap((patterns) => patterns.map((pattern) => `${pattern}.ts`));
  const { metafile } = await build({
    ...MIRROR,
    entryPoints: sources("cli/main.ts", ...found),
    external: INSTALLED,
    chunkNames: "cli/chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    metafile: true,
    platform: "node",
    format: "esm",
    target: "node22",
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
    plugins: [mirroredPaths, portableMarkdown],
    logLevel: "silent",
  });
  // The files that the CLI reaches by their paths, such as a script that it spawns.
  for (const file of sources(`${CLI_FOLDERS}/*.*`).filter((it) => !/(\.ts|\.worker\.js|tsconfig\.json)$/.test(it))) {
    cpSync(file, join("dist", relative("src", file)));
  }
  return metafile;
}

/** Under Node, mdream would load a binary for this platform. The package holds its WebAssembly build instead. */
const portableMarkdown: Plugin = {
  name: "portable-markdown",
  setup(bundler) {
    bundler.onResolve({ filter: /^mdream$/ }, () => ({
      path: fileURLToPath(new URL("edge.mjs", import.meta.resolve("mdream"))),
    }));
    bundler.onLoad({ filter: /\.wasm$/ }, ({ path }) => ({
      contents: `export default new WebAssembly.Module(Buffer.from("${readFileSync(path, "base64")}", "base64"));`,
    }));
  },
};

/** Whichever chunk a module ends up in, `import.meta` gives the path that mirrors its own. */
const mirroredPaths: Plugin = {
  name: "mirrored-paths",
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const filename = posix.join("dist", relative("src", path).replaceAll("\\", "/").replace(/\.ts$/, ".js"));
      const contents = readFileSync(path, "utf8").replace(/import\.meta\.(dirname|filename)/g, (_, which) => {
        const mirrored = which === "dirname" ? posix.dirname(filename) : filename;
        return `require("node:path").join(require.resolve("covey/package.json"), "../${mirrored}")`;
      });
      return { contents, loader: "ts" };
    });
  },
};
