import { readApi } from "./api.ts";
import { builtInDocument } from "./document.ts";
import { pythonMethods, pythonTypes } from "./python.ts";
import { typescript } from "./typescript.ts";

const NOTICE = "Generated from the OpenAPI document by `npm run generate`. Do not edit it.";

/** Each file's text, by its path from the root of the project. */
export function generatedFiles(): Record<string, string> {
  const api = readApi(builtInDocument());
  return {
    "src/client/generated.ts": `// ${NOTICE}\n${typescript(api)}`,
    "clients/python/src/covey/types.py": `# ${NOTICE}\n${pythonTypes(api)}`,
    "clients/python/src/covey/_operations.py": `# ${NOTICE}\n${pythonMethods(api)}`,
  };
}
