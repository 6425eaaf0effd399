import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

const OUT = "dist/types";

/** A project only hands an extension on, so what it holds is no part of the package's types. */
const EXTENSION = `export interface Extension {
  readonly name: string;
}
`;

const ANY_EXTENSION = `import type { Extension } from "./src/extension.ts";

declare const extension: Extension;
export default extension;
`;

/** Writes the declarations that the exports reach. What is marked as internal is left out, with its imports. */
export async function buildTypes(): Promise<void> {
  const all = mkdtempSync(join(tmpdir(), "covey-types-"));
  const emit = ["--noEmit", "false", "--noCheck", "--declaration", "--emitDeclarationOnly", "--stripInternal"];
  try {
    const args = ["node_modules/typescript/bin/tsc", ...emit, "--rootDir", ".", "--outDir", all];
    await promisify(execFile)(process.execPath, args);
    writeFileSync(join(all, "src/extension.d.ts"), EXTENSION);
    writeFileSync(join(all, "extension.d.ts"), ANY_EXTENSION);
    const reached = new Set([join("src/index.d.ts"), join("src/client/index.d.ts"), "extension.d.ts"]);
    for (const file of reached) {
      const text = readFileSync(join(all, file), "utf8");
      mkdirSync(dirname(join(OUT, file)), { recursive: true });
      writeFileSync(join(OUT, file), text);
      for (const [, path] of text.matchAll(/"(\.[^"]+)\.ts"/g)) reached.add(join(dirname(file), `${path}.d.ts`));
    }
  } finally {
    rmSync(all, { recursive: true });
  }
}
