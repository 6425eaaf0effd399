import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { marked } from "marked";
import { expect, onTestFinished, test } from "vitest";
import { packageRoot } from "../../src/cli/paths.ts";
import { startCloudflare } from "../cli/cloudflare.ts";
import { spawnCovey, until } from "../support/index.ts";
import { cleanEnvironment } from "../support/process.ts";
import { spawnServe } from "../support/serve.ts";

/** A page's code blocks, each with the file that the paragraph before it says to save it as. */
function blocksOf(page: string) {
  const tokens = marked.lexer(readFileSync(join(packageRoot, page), "utf8")).filter(({ type }) => type !== "space");
  return tokens.flatMap(({ type, lang, text }, index) =>
    type === "code" ? { lang, text, file: /save this (?:\w+ )?as `([^`]+)`/i.exec(tokens[index - 1].raw)?.[1] } : [],
  );
}

/** Does what a page says, in an empty folder. A `text` block is part of what the commands before it print. */
async function follow(page: string) {
  const [covey, cloudflare] = [await spawnCovey(), await startCloudflare()];
  onTestFinished(() => Promise.all([covey.close(), cloudflare.close()]));
  symlinkSync(join(packageRoot, "bin"), join(covey.folder, "bin"));
  const env = { ...cleanEnvironment(), ...cloudflare.env };
  const aliases = ["shopt -s expand_aliases"];
  let printed = "";

  async function run(commands: string) {
    const script = [...aliases, commands.replaceAll("http://127.0.0.1:8787", covey.url)].join("\n");
    aliases.push(...(commands.match(/^alias .*/gm) ?? []));
    const words = ["-e", "-o", "pipefail", "-c", script];
    printed = (await promisify(execFile)("bash", words, { cwd: covey.folder, env })).stdout;
  }

  /** What was uploaded cannot run here, so `covey serve` stands in for it, with the keys that the deploy made. */
  async function goOnWithDeployment() {
    const served = await spawnServe({ stateFolder: join(covey.folder, "deployed"), env: cloudflare.secrets });
    onTestFinished(served.close);
    Object.assign(env, { COVEY_URL: served.url, COVEY_ADMIN_KEY: /COVEY_ADMIN_KEY=(\S+)/.exec(printed)[1] });
  }

  for (const { lang, text, file } of blocksOf(page)) {
    if (file) {
      mkdirSync(dirname(join(covey.folder, file)), { recursive: true });
      writeFileSync(join(covey.folder, file), `${text}\n`);
      if (file === "covey.json5") await until(() => covey.output().includes("Loaded covey.json5"));
    } else if (lang === "text") {
      expect(printed).toContain(text);
    } else {
      expect(lang, `A block is a file, commands or their output:\n${text}`).toBe("sh");
      // The service runs already, and install.test.ts tries these two commands in a fresh clone.
      await run(text.replace(/^npm (start|test)\b.*/gm, ""));
      if (text === "covey deploy") await goOnWithDeployment();
    }
  }
  return { covey, cloudflare };
}

test("the README's workflow gives the result that it shows", async () => {
  const { covey } = await follow("README.md");
  expect(await covey.list("/v1/tasks")).toContainEqual(expect.objectContaining({ label: "sum-up.js" }));
});

test("the tutorial can be followed to its end", async () => {
  const { cloudflare } = await follow("docs/tutorial.md");
  expect(cloudflare.uploads).toHaveLength(1);
});
