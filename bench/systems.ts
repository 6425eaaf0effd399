import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { FOR_WORKERD } from "../src/cli/local/esbuild.ts";
import { packageRoot } from "../src/cli/paths.ts";

export interface Place {
  port: string;
  /** An empty folder, but for the config. */
  folder: string;
  configPath: string;
  modelUrl: string;
}

/** Something that serves chat completions and delegates. */
export interface System {
  name: string;
  /** What to give Node to start it. */
  command(place: Place): { args: string[]; env: NodeJS.ProcessEnv };
  /** A fixed wait of its own that says nothing of its speed. It is taken off any round that includes it. */
  timerMs?: number;
}

/** No provider's key or other setting of the user's reaches a system. */
const { PATH, HOME, XDG_CACHE_HOME } = process.env;

export const covey: System = {
  name: "Covey",
  command: ({ port, folder, configPath }) => ({
    args: [join(packageRoot, "bin/covey.js"), "dev", "--port", port, "--state", folder, "--config", configPath],
    env: { PATH, HOME, XDG_CACHE_HOME },
  }),
};

function bareWorker(name: string, entry: string, objects: Record<string, string>): System {
  const script = [
    join(import.meta.dirname, "serve-worker.ts"),
    join(import.meta.dirname, entry),
    JSON.stringify(objects),
  ];
  return {
    name,
    command: ({ port, folder, modelUrl }) => ({
      args: [...script, port, modelUrl, folder],
      env: { PATH, HOME, XDG_CACHE_HOME },
    }),
  };
}

export const floor = bareWorker("Floor", "floor/worker.js", { AGENT: "Agent", LANE: "Lane" });

const AGENTS_BUNDLE = "peers/node_modules/.cache/agents.js";
const PEERS = join(import.meta.dirname, "peers");

export const peers: System[] = [
  {
    name: "Restate",
    command: ({ port, folder, modelUrl }) => ({
      args: [join(PEERS, "restate.js"), port, modelUrl, folder],
      env: { PATH, HOME: folder, RESTATE_LOGGING: "WARN" },
    }),
  },
  bareWorker("agents", AGENTS_BUNDLE, { PARENT: "Parent" }),
];

/** The peers have a lockfile of their own, so that nobody else has to install them. */
export function installPeers(): void {
  if (!existsSync(join(PEERS, "node_modules"))) {
    execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: PEERS, stdio: ["ignore", 2, 2] });
  }
  buildSync({
    ...FOR_WORKERD,
    entryPoints: [join(PEERS, "agents.js")],
    outfile: join(import.meta.dirname, AGENTS_BUNDLE),
    alias: { "cloudflare:email": join(PEERS, "no-email.js") },
    platform: "node",
    mainFields: ["module", "main"],
    banner: { js: "const require = process.getBuiltinModule;" },
    splitting: false,
    plugins: [],
  });
}

/** When five or more children end together, OpenClaw wakes their parent about 30 s late. */
export function openClaw(packageFolder: string): System {
  return {
    name: "OpenClaw",
    timerMs: 30_000,
    command: ({ port, folder, configPath }) => ({
      args: [join(packageFolder, "openclaw.mjs"), "gateway", "--port", port],
      env: { PATH, HOME: folder, OPENCLAW_STATE_DIR: join(folder, "state"), OPENCLAW_CONFIG_PATH: configPath },
    }),
  };
}
