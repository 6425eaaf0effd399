import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Metafile, Plugin } from "esbuild";
import { packageRoot } from "../paths.ts";

// The Worker holds the console's files as one text, src/console/built.txt: JSON that has each under its name.
// The package has it built in. In a checkout it is made whenever the Worker is.

const PAGE = join(packageRoot, "src/console/page");
const BUILT = join(packageRoot, "src/console/built.txt");

async function buildConsole(cwd = packageRoot): Promise<{ text: string; inputs: Metafile["inputs"] }> {
  const { build } = await import("esbuild");
  const { outputFiles, metafile } = await build({
    absWorkingDir: cwd,
    entryPoints: ["main.tsx", "main.css", "index.html", "icon.svg"].map((name) => join(PAGE, name)),
    tsconfig: join(PAGE, "tsconfig.json"),
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: join(cwd, "unwritten"),
    write: false,
    bundle: true,
    minify: true,
    metafile: true,
    format: "esm",
    logLevel: "silent",
  });
  const files = Object.fromEntries(outputFiles.map(({ path, text }) => [basename(path), text]));
  return { text: JSON.stringify(files), inputs: metafile.inputs };
}

/** For a bundler that takes no plugin. Wrangler watches the file, so it is written only if it differs. */
export async function writeConsole(): Promise<void> {
  if (!existsSync(PAGE)) return;
  const { text } = await buildConsole();
  if (!existsSync(BUILT) || readFileSync(BUILT, "utf8") !== text) writeFileSync(BUILT, text);
}

/** The page's sources count among the Worker's, so that a change to one makes a new bundle. */
export const consolePage: Plugin = {
  name: "console-page",
  setup(bundler) {
    let inputs: Metafile["inputs"] = {};
    bundler.onResolve({ filter: /^\.\/built\.txt$/ }, ({ resolveDir }) =>
      join(resolveDir, "built.txt") === BUILT ? { path: "built.txt", namespace: "console" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "console" }, async () => {
      const built = await buildConsole(bundler.initialOptions.absWorkingDir);
      inputs = built.inputs;
      return { contents: built.text, loader: "text" };
    });
    bundler.onEnd(({ metafile }) => void Object.assign(metafile?.inputs ?? {}, inputs));
  },
};
