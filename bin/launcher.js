// Plain JavaScript with no dependencies, since it runs before `npm ci`, and on a Node too old for the rest.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, lstatSync, readFileSync, writeFileSync } from "node:fs";
import { constants, homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const OLDEST_NODE = "22.19.0";
const PINNED_NODE = "24.16.0";
const WINDOWS = process.platform === "win32";
const root = dirname(dirname(fileURLToPath(import.meta.url)));

/** A checkout runs its source. The package has only what was built from it. */
export const isCheckout = existsSync(join(root, "src/cli/main.ts"));

/** Runs `script`, a path inside the package, with this process's arguments, a Node that fits and the libraries. */
export async function launch(script) {
  if (!isNewEnough(process.versions.node)) return relaunch(fetchNode());
  if (librariesAreStale()) installLibraries();
  (await import("node:module")).enableCompileCache();
  // Node calls type stripping and its SQLite module experimental, which is nothing that a user can act on.
  process.removeAllListeners("warning").on("warning", (warning) => {
    if (warning.name !== "ExperimentalWarning") console.error(`${warning.name}: ${warning.message}`);
  });
  await import(new URL(`../${script}`, import.meta.url).href);
}

export function isNewEnough(version) {
  return version.localeCompare(OLDEST_NODE, "en", { numeric: true }) >= 0 && !version.startsWith("23.");
}

function fetchNode() {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "covey");
  const record = join(cache, `node-${PINNED_NODE}.path`);
  const known = existsSync(record) && readFileSync(record, "utf8");
  if (known && existsSync(known)) return known;

  console.error(`Covey needs Node ${OLDEST_NODE} or later, and this is ${process.versions.node}.`);
  const node = nodeFromConda(join(cache, "node-conda")) ?? nodeFromNpm(join(cache, "node-npm"));
  if (!node) fail(`Could not fetch Node. Install Node ${OLDEST_NODE} or later from https://nodejs.org.`);
  writeFileSync(record, node);
  return node;
}

function nodeFromConda(folder) {
  if (spawnSync("micromamba", ["--version"]).status !== 0) return undefined;
  console.error(`Fetching conda-forge's Node into ${folder}, once.`);
  const spec = `nodejs=${PINNED_NODE.split(".")[0]}`;
  const args = ["create", "--yes", "--quiet", "--prefix", folder, "--override-channels", "-c", "conda-forge", spec];
  if (spawnSync("micromamba", args, { stdio: ["ignore", 2, 2] }).status !== 0) return undefined;
  return join(folder, WINDOWS ? "node.exe" : "bin/node");
}

function nodeFromNpm(folder) {
  const target = `${WINDOWS ? "win" : process.platform}-${process.arch}`;
  const name = target === "darwin-arm64" ? `node-bin-${target}` : `node-${target}`;
  console.error(`Fetching a Node build from npm, ${name}@${PINNED_NODE}, into ${folder}, once.`);
  const prefix = WINDOWS ? `"${folder}"` : folder;
  const args = ["install", "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund", `${name}@${PINNED_NODE}`];
  return npm(args) ? join(folder, "node_modules", name, "bin", WINDOWS ? "node.exe" : "node") : undefined;
}

function relaunch(node) {
  const env = { ...process.env, PATH: `${dirname(node)}${delimiter}${process.env.PATH}` };
  const child = spawn(node, process.argv.slice(1), { stdio: "inherit", env });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
  child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
}

/** Compares the lockfile with npm's record of what it installed. A published package has no lockfile. */
function librariesAreStale() {
  const installed = lockedPackages("node_modules/.package-lock.json");
  return Object.entries(lockedPackages("package-lock.json")).some(
    ([path, { version, optional }]) => path !== "" && !optional && installed[path]?.version !== version,
  );
}

function installLibraries() {
  // npm ci would empty the folder that the link leads to, which other checkouts may be using.
  if (lstatSync(join(root, "node_modules"), { throwIfNoEntry: false })?.isSymbolicLink()) {
    return console.error("The libraries differ from the lockfile. node_modules is a link, so it is left as it is.");
  }
  console.error("Installing Covey's libraries with npm ci.");
  if (!npm(["ci", "--include=dev", "--no-audit", "--no-fund"], root)) fail("npm ci failed.");
}

function lockedPackages(file) {
  const path = join(root, file);
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : {};
}

/** Its output goes to stderr, so that a command's own output stays clean. On Windows, npm is a batch file. */
function npm(args, cwd) {
  return spawnSync("npm", args, { cwd, stdio: ["ignore", 2, 2], shell: WINDOWS }).status === 0;
}

function fail(message) {
  console.error(`covey: ${message}`);
  process.exit(1);
}
