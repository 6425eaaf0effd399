import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { limits } from "../../limits/index.ts";
import { defineCommand } from "../command.ts";
import { writeConsole } from "../local/console-page.ts";
import { randomKey } from "../local/state.ts";
import { packageRoot } from "../paths.ts";
import { ownWorker, WORKER_OPTION } from "../project.ts";
import { wrangler } from "../wrangler.ts";

/** Set once. Replacing the master key would make every stored secret unreadable. */
const KEYS = ["COVEY_ADMIN_KEY", "COVEY_MASTER_KEY"];

/** A project's own, in the order in which wrangler looks for them. */
const CONFIG_FILES = ["wrangler.json", "wrangler.jsonc", "wrangler.toml"];
const PRODUCTION = /^\s*\[+env\.production\b|"production"\s*:/m;

export default defineCommand({
  summary: "Deploy Covey to your Cloudflare account",
  usage: "covey deploy [--name covey] [--worker <file>] [--dry-run]",
  options: {
    name: { type: "string", description: "The Worker's name (default: the one in wrangler.toml)" },
    worker: WORKER_OPTION,
    "dry-run": { type: "boolean", description: "Build and check the Worker, and send nothing to Cloudflare" },
  },
  mostArgs: 0,
  async run({ flags }) {
    assertVariablesFit();
    const file = ownWorker(flags.worker);
    const config = (file && CONFIG_FILES.find(existsSync)) ?? join(packageRoot, "wrangler.toml");
    const environment = PRODUCTION.test(readFileSync(config, "utf8")) ? "--env=production" : "--env=";
    const target = ["--config", config, ...(flags.name ? ["--name", flags.name] : [])];
    const deploy = ["deploy", ...(file ? await sourceArguments(file) : []), ...target, environment];
    // Given an environment, `wrangler secret` adds it to a `--name`, which `wrangler deploy` does not.
    const worker = [...target, flags.name ? "--env=" : environment];
    await writeConsole();
    if (flags["dry-run"]) {
      await wrangler([...deploy, "--dry-run"]);
      console.log(`A real run would then set ${KEYS.join(" and ")}, each only if the Worker lacks it.`);
      return;
    }
    // The Worker comes first: without its keys it refuses every request, and once it exists, a failure to list its
    // secrets cannot be mistaken for its having none.
    await wrangler(deploy);
    const listing = await wrangler(["secret", "list", ...worker, "--format", "json"], { capture: true });
    const secrets = secretsToSet(JSON.parse(listing).map((secret: { name: string }) => secret.name));
    if (Object.keys(secrets).length > 0) {
      await wrangler(["secret", "bulk", ...worker], { input: JSON.stringify(secrets) });
    }
    console.log("Deployed. Set COVEY_URL to the address above and COVEY_ADMIN_KEY, then: covey tenants create <id>");
  },
});

async function sourceArguments(file: string): Promise<string[]> {
  const { coreAliasFor } = await import("../local/core-alias.ts");
  // Wrangler's config can make more imports resolve than are known here, and it reports those that do not.
  const core = await coreAliasFor(file).catch(() => undefined);
  return core ? [file, "--alias", `covey:${core}`] : [file];
}

function assertVariablesFit(): void {
  for (const name of [...KEYS, "COVEY_PROVIDERS"]) {
    const bytes = Buffer.byteLength(process.env[name] ?? "");
    if (bytes <= limits.variableBytes) continue;
    throw new Error(`${name} has ${bytes} bytes, and Cloudflare takes at most ${limits.variableBytes}. Shorten it.`);
  }
}

/** A new key is shown before it is sent, since Cloudflare never gives a secret back. */
function secretsToSet(existing: string[]): Record<string, string> {
  const { COVEY_PROVIDERS } = process.env;
  const secrets: Record<string, string> = COVEY_PROVIDERS ? { COVEY_PROVIDERS } : {};
  for (const name of KEYS) {
    if (existing.includes(name)) {
      console.log(`The Worker has a ${name} already, and keeps it.`);
      continue;
    }
    secrets[name] = process.env[name] || randomKey();
    if (!process.env[name]) console.log(`Store this now; it is shown only once:\n  ${name}=${secrets[name]}`);
  }
  return secrets;
}
