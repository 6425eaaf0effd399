import { spawnSync } from "node:child_process";
import { cpSync, globSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { allLimits } from "../../scripts/tables/limits.ts";
import { type Claim, read, writtenPart } from "./claims.ts";

/** Far enough that a test at the limit notices, and near enough that one which waits for it still ends. */
const FACTOR = 4;
const LIMITS_IMPORT = /"[./]+\/(src\/(?:limits\/[\w-]+|extensions\/[\w-]+\/limits)\.ts)"/g;

export function isSlow({ file }: Claim): boolean {
  return file.startsWith("test/slow/");
}

function resultsOf({ file, title }: Claim, results) {
  return results.filter(({ path, fullName }) => path.endsWith(file) && fullName.includes(title));
}

/** A copy of the checkout in which a limit can be lifted. Its tests still take the true values from the checkout. */
export class Copy {
  #folder = mkdtempSync(join(tmpdir(), "covey-limits-"));

  constructor() {
    for (const name of readdirSync(".").filter((it) => ![".git", "node_modules"].includes(it)))
      cpSync(name, join(this.#folder, name), { recursive: true });
    symlinkSync(resolve("node_modules"), join(this.#folder, "node_modules"));
    const toCheckout = (_, path) => JSON.stringify(resolve(path));
    for (const file of globSync("test/**/*.ts")) this.#write(file, read(file).replace(LIMITS_IMPORT, toCheckout));
  }

  [Symbol.dispose](): void {
    rmSync(this.#folder, { recursive: true });
  }

  /** The claims that hold, each with the title of its test and what that says once the limit is lifted. */
  prove(claims: Claim[]): (Claim & { failure: string })[] {
    const failed = this.#runLifted(claims).filter(({ status }) => status === "failed");
    const failing = claims.flatMap((claim) =>
      resultsOf(claim, failed).map(({ title, fullName, failureMessages }) => ({
        claim: { ...claim, title: claim.title || writtenPart(title, claim.file) },
        fullName,
        failure: failureMessages[0].split("\n")[0],
      })),
    );
    if (failing.length === 0) return [];
    // A test that fails anyway shows nothing.
    const passed = this.#run(failing.map(({ claim }) => claim)).filter(({ status }) => status === "passed");
    const shown = failing.filter(({ claim, fullName }) =>
      resultsOf(claim, passed).some((result) => result.fullName === fullName),
    );
    return [...Map.groupBy(shown, ({ claim }) => claim.name).values()].map(([{ claim, failure }]) => ({
      ...claim,
      failure,
    }));
  }

  #runLifted(claims: Claim[]) {
    const sources = new Map<string, string>();
    for (const { name, way } of claims) {
      const { file, value } = allLimits.find((limit) => limit.name === name);
      const source = read(join(this.#folder, file));
      if (!sources.has(file)) sources.set(file, source);
      const lifted = Math.floor(way === "raised" ? value * FACTOR : value / FACTOR);
      this.#write(file, source.replace(new RegExp(`^ {2}${name}: .+,$`, "m"), `  ${name}: ${lifted},`));
    }
    const results = this.#run(claims);
    for (const [file, source] of sources) this.#write(file, source);
    return results;
  }

  #write(file: string, text: string): void {
    writeFileSync(join(this.#folder, file), text);
  }

  #run(claims: Claim[]) {
    const report = join(this.#folder, "report.json");
    const titles = claims.map(({ title }) => RegExp.escape(title)).join("|");
    const args = ["node_modules/vitest/vitest.mjs", "run", ...new Set(claims.map(({ file }) => file))];
    args.push("--reporter=json", `--outputFile=${report}`, `--testNamePattern=(${titles})`);
    if (claims.some(isSlow)) args.push("--mode", "slow");
    // Each copy would otherwise leave a bundle in the user's cache.
    const env = { ...process.env, XDG_CACHE_HOME: join(this.#folder, "cache") };
    rmSync(report, { force: true });
    spawnSync(process.execPath, args, { cwd: this.#folder, env, stdio: "ignore" });
    const { testResults } = JSON.parse(read(report));
    return testResults.flatMap(({ name, assertionResults }) => assertionResults.map((it) => ({ ...it, path: name })));
  }
}
