// Prints each definition of tables in the source as JSON, with its migrations as they run. It needs a process of its own.
import { globSync, readFileSync } from "node:fs";
import { registerHooks } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { packageRoot } from "../../src/cli/paths.ts";

const urlOf = (file: string) => pathToFileURL(join(packageRoot, file)).href;
const DB = urlOf("src/actor/db.ts");
const defined: { url: string; name: string; migrations: string[] }[] = [];
globalThis.recordTables = (tables) => defined.push(tables);

// Each importer of db.ts gets a `defineTables` that records its calls.
registerHooks({
  resolve(specifier, context, next) {
    const resolved = next(specifier, context);
    if (resolved.url !== DB || context.parentURL.startsWith("data:")) return resolved;
    const source = `export * from ${JSON.stringify(DB)};
      export function defineTables(name, migrations) {
        recordTables({ url: ${JSON.stringify(context.parentURL)}, name, migrations });
        return { name, migrations };
      }`;
    return { url: `data:text/javascript,${encodeURIComponent(source)}` };
  },
});

for (const file of globSync("{src,durable-objects}/**/*.{ts,tsx,js}", { cwd: packageRoot })) {
  const source = readFileSync(join(packageRoot, file), "utf8");
  // Every mention counts as a call, except the declaration and an import under the same name.
  const mentions = source
    .replace(/^import \{[^}]*\}/gm, (list) => (/\bdefineTables as\b/.test(list) ? list : ""))
    .match(/(?<!function )\bdefineTables\b/g);
  if (!mentions) continue;
  await import(urlOf(file));
  if (defined.filter(({ url }) => url === urlOf(file)).length !== mentions.length) {
    throw new Error(`${file} has a defineTables that no fixture can guard. Call it by that name as the module loads.`);
  }
}
console.log(JSON.stringify(defined));
