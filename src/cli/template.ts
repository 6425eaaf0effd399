// The project that `covey init` writes.
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import covey from "../../package.json" with { type: "json" };
import { packageRoot } from "./paths.ts";
import type { Manifest } from "./project.ts";

const WORKER_FILE = "src/worker.ts";
const LONGEST_NAME = 54;
const IGNORED = ["node_modules/", ".covey/", ".wrangler/", ".dev.vars"];

const WORKER = `import { createCovey, defineTool } from "covey";
import { z } from "zod";

const findOrder = defineTool({
  name: "find_order",
  description: "Look up an order by its number.",
  parameters: z.object({ number: z.string() }),
  repeatable: true,
  execute: async ({ number }) => ({ number, status: "shipped" }),
});

const covey = createCovey({ tools: [findOrder] });

export const { Session, LaneCoordinator, Tenant, Registry, Workspace, DiscordGateway } = covey.objects;
export default covey.worker;
`;

const CONFIG = `// The config that \`covey dev\` and \`covey run\` load. Its keys are in node_modules/covey/docs/config.md.
{
  agents: {
    defaults: {
      subagents: { maxConcurrent: 4, runTimeoutSeconds: 600 },
    },
  },
}
`;

const TSCONFIG = `{
  "compilerOptions": {
    "target": "es2024",
    "module": "preserve",
    "lib": ["esnext"],
    "types": ["@cloudflare/workers-types"],
    "strict": true,
    "allowImportingTsExtensions": true,
    "skipLibCheck": true,
    "noEmit": true
  },
  "include": ["src"]
}
`;

/** The folder's name, in a form that both npm and Cloudflare take. */
export function projectName(folder: string): string {
  const words =
    basename(folder)
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const name = words.join("-").slice(0, LONGEST_NAME).replace(/-$/, "");
  // A package named covey would import itself.
  return ["", "covey"].includes(name) ? "my-covey" : name;
}

/** By path. A `.gitignore` that the folder has is added to. */
export function projectFiles(name: string, folder: string): Record<string, string> {
  const ignorePath = join(folder, ".gitignore");
  const ignored = existsSync(ignorePath) ? readFileSync(ignorePath, "utf8").trimEnd().split(/\r?\n/) : [];
  return {
    [WORKER_FILE]: WORKER,
    "covey.json5": CONFIG,
    "tsconfig.json": TSCONFIG,
    "wrangler.toml": readFileSync(join(packageRoot, "wrangler.toml"), "utf8")
      .replaceAll(/^name = "covey"/gm, `name = "${name}"`)
      .replace(/^# The console's.*\nbuild\.command = .*\n/m, ""),
    ".gitignore": `${[...ignored, ...IGNORED.filter((line) => !ignored.includes(line))].join("\n")}\n`,
  };
}

/** All that the folder's package.json says already stays. */
export function projectManifest(name: string, coveySpec: string, existing: Manifest): object {
  const listed = { ...existing.dependencies, ...existing.devDependencies };
  const unlisted = (wanted: object): object =>
    Object.fromEntries(Object.entries(wanted).filter(([it]) => !(it in listed)));
  const { typescript, "@cloudflare/workers-types": types } = covey.devDependencies;
  return {
    ...(Object.keys(existing).length === 0 && { name, private: true, type: "module" }),
    ...existing,
    covey: { worker: WORKER_FILE, ...existing.covey },
    scripts: { start: "covey dev", check: "tsc", deploy: "covey deploy", ...existing.scripts },
    dependencies: { ...existing.dependencies, ...unlisted({ covey: coveySpec, zod: covey.dependencies.zod }) },
    devDependencies: { ...existing.devDependencies, ...unlisted({ "@cloudflare/workers-types": types, typescript }) },
  };
}
