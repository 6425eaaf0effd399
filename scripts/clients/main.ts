// Writes the generated files of both clients: `npm run generate`.
import { writeFileSync } from "node:fs";
import { generatedFiles } from "./files.ts";

for (const [path, text] of Object.entries(generatedFiles()))
  writeFileSync(`${import.meta.dirname}/../../${path}`, text);
