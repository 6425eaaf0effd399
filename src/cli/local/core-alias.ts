import { dirname } from "node:path";
import { type CallExpression, parse } from "acorn";
import { simple as walk } from "acorn-walk";
import { build, type Plugin } from "esbuild";
import { FOR_WORKERD } from "./esbuild.ts";

/**
 * `covey` is `covey/core` and the default extensions, and no bundler can tell that a call leaves those unused. So if
 * a Worker always lists its own, this gives the file of `covey/core`, to be bundled in place of `covey`.
 */
export async function coreAliasFor(worker: string): Promise<string | undefined> {
  let core: string | undefined;
  const leaveCoveyOut: Plugin = {
    name: "leave-covey-out",
    setup(bundler) {
      bundler.onResolve({ filter: /^covey($|\/)/ }, async ({ path, kind, resolveDir, pluginData }) => {
        if (pluginData) return undefined;
        core = (await bundler.resolve("covey/core", { kind, resolveDir, pluginData: true })).path;
        return core
          ? { path, external: true }
          : { errors: [{ text: "Covey is not installed here. Run npm install." }] };
      });
    },
  };
  const { outputFiles, metafile } = await build({
    ...FOR_WORKERD,
    entryPoints: [worker],
    outdir: dirname(worker),
    write: false,
    splitting: false,
    plugins: [leaveCoveyOut, ...FOR_WORKERD.plugins],
  });
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports);
  const isPlain = imports.every(({ path, kind }) =>
    path === "covey" ? kind === "import-statement" : !path.startsWith("covey/src/"),
  );
  const code = outputFiles.find(({ path }) => path.endsWith(".js"))?.text ?? "";
  return isPlain && alwaysListsExtensions(code) ? core : undefined;
}

/** Whether each use of `createCovey` in a bundle is a call of the form `createCovey({ extensions: [...] })`. */
function alwaysListsExtensions(code: string): boolean {
  const program = parse(code, { ecmaVersion: "latest", sourceType: "module" });
  const names = new Set<string>();
  for (const statement of program.body) {
    if (!("source" in statement) || statement.source?.value !== "covey") continue;
    if (statement.type !== "ImportDeclaration") return false;
    for (const specifier of statement.specifiers) {
      if (specifier.type !== "ImportSpecifier") return false;
      if (isNamed(specifier.imported, "createCovey")) names.add(specifier.local.name);
    }
  }
  let otherUses = 0;
  walk(program, {
    Identifier({ name }) {
      if (names.has(name)) otherUses++;
    },
    CallExpression(call) {
      if (call.callee.type === "Identifier" && names.has(call.callee.name) && listsExtensions(call)) otherUses--;
    },
  });
  return otherUses === 0;
}

function listsExtensions({ arguments: [options] }: CallExpression): boolean {
  if (options?.type !== "ObjectExpression") return false;
  // A later spread or computed key could replace the list.
  const last = options.properties.findLast(
    (it) => it.type !== "Property" || it.computed || isNamed(it.key, "extensions"),
  );
  return last?.type === "Property" && !last.computed && last.value.type === "ArrayExpression";
}

function isNamed(node: { type: string; name?: string; value?: unknown }, name: string): boolean {
  return (node.name ?? node.value) === name;
}
