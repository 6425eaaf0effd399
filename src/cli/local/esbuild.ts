import { isBuiltin } from "node:module";
import type { BuildOptions, Plugin } from "esbuild";
import { consolePage } from "./console-page.ts";

/** workerd has Node's built-in modules, but an ES module there has no `require` to reach them with. */
const nodeBuiltins: Plugin = {
  name: "node-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: /^(node:)?[a-z_0-9/]+$/ }, ({ path, kind }) => {
      if (!isBuiltin(path)) return undefined;
      const name = path.replace(/^(node:)?/, "node:");
      return kind === "require-call" ? { path: name, namespace: "required" } : { path: name, external: true };
    });
    bundler.onLoad({ filter: /./, namespace: "required" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule(${JSON.stringify(path)});`,
    }));
  },
};

/** How esbuild makes code for workerd, at a local start and in the package's build alike. */
export const FOR_WORKERD = {
  bundle: true,
  splitting: true,
  metafile: true,
  format: "esm",
  target: "es2024",
  conditions: ["workerd", "worker", "browser"],
  // Only unused code of unpdf imports its image decoders, but esbuild would still write their 1.3 MB.
  external: ["cloudflare:*", "#pdfjs-decoders"],
  loader: { ".html": "text", ".css": "text", ".svg": "text", ".txt": "text", ".wasm": "copy" },
  plugins: [consolePage, nodeBuiltins],
  logLevel: "silent",
} as const satisfies BuildOptions;
