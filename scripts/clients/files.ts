import { readFileSync } from "node:fs";
import manifest from "../../package.json" with { type: "json" };
import { readApi } from "./api.ts";
import { builtInDocument } from "./document.ts";
import { pythonMethods, pythonTypes } from "./python.ts";
import { withoutAsync } from "./python-sync.ts";
import { typescriptMethods, typescriptTypes } from "./typescript.ts";

const PYTHON = "clients/python/src/covey";

const noticeFor = (source: string): string => `Generated from ${source} by \`npm run generate\`. Do not edit it.`;

function syncTwinOf(name: string): string {
  const source = readFileSync(`${import.meta.dirname}/../../${PYTHON}/${name}`, "utf8");
  return `# ${noticeFor(name)}\n${withoutAsync(source)}`;
}

/** Each file's text, by its path from the root of the project. */
export function generatedFiles(): Record<string, string> {
  const api = readApi(builtInDocument());
  const notice = noticeFor("the OpenAPI document");
  return {
    "src/client/generated.ts": `// ${notice}\n${typescriptTypes(api)}`,
    "src/client/operations.ts": `// ${notice}\n${typescriptMethods(api)}`,
    [`${PYTHON}/types.py`]: `# ${notice}\n${pythonTypes(api)}`,
    [`${PYTHON}/_operations.py`]: `# ${notice}\n${pythonMethods(api)}`,
    [`${PYTHON}/_sync.py`]: syncTwinOf("_async.py"),
    [`${PYTHON}/_sync_client.py`]: syncTwinOf("_async_client.py"),
    [`${PYTHON}/_version.py`]: `# ${noticeFor("package.json")}\n__version__ = "${manifest.version}"\n`,
  };
}
