import { execFile } from "node:child_process";
import { existsSync, globSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { EXTENSIONS } from "../../scripts/tables/extensions.ts";
import { moduleNames } from "../../src/cli/modules.ts";
import { packageRoot } from "../../src/cli/paths.ts";
import { startCloudflare } from "../cli/cloudflare.ts";
import { makeFolder, modelConfig, removeFolder, say, startModel, use } from "../support/index.ts";
import { cleanEnvironment } from "../support/process.ts";
import { startSite } from "../tools/site.ts";

const TASK = "Name a river and a mountain.";
const MOST_BYTES = 280e6;

const root = makeFolder();
const cache = join(root, "cache");
const cloudflare = await startCloudflare();
afterAll(() => {
  cloudflare.close();
  removeFolder(root);
});

/** A folder outside the checkout, and ways to work in it. */
function folder(name) {
  const cwd = join(root, name);
  mkdirSync(cwd);
  // Vitest's own NODE_PATH would offer the checkout's libraries.
  const env = { ...cleanEnvironment(), ...cloudflare.env, NODE_PATH: "", XDG_CACHE_HOME: cache };
  const run = (program, ...args) => promisify(execFile)(program, args, { cwd, env });
  return {
    cwd,
    run,
    covey: (...args) => run(join(cwd, "node_modules/.bin/covey"), ...args),
    install: (...args) => run("npm", "install", "--no-audit", "--no-fund", ...args),
    write: (file, text) => writeFileSync(join(cwd, file), text),
    read: (file) => readFileSync(join(cwd, file), "utf8"),
  };
}

function expectDelegation({ stdout, stderr }) {
  expect(stdout).toMatch(/scripted/i);
  expect(stderr).toMatch(/├─ .*success.*\n└─ .*success/);
}

describe("the packed file", () => {
  const host = folder("host");
  const project = folder("My shop");
  const plainWrangler = async (where, ...args) => {
    const [script] = globSync(join(cache, "covey/wrangler@*/node_modules/wrangler/bin/wrangler.js"));
    await where.run(process.execPath, script, "deploy", "--dry-run", "--env=", "--outdir", "out", ...args);
    return where.read("out/worker.js");
  };

  beforeAll(async () => {
    const { stdout } = await host.run("npm", "pack", "--silent", packageRoot);
    host.write("package.json", "{}");
    await host.install(`./${stdout.trim()}`);
  });

  test("it installs in under 280 MB, and every command loads", async () => {
    const stats = globSync(join(host.cwd, "node_modules/**")).map((path) => statSync(path));
    const sizes = new Map(stats.map(({ ino, size }) => [ino, size]));
    expect(sizes.values().reduce((sum, size) => sum + size)).toBeLessThan(MOST_BYTES);
    const { stdout } = await host.covey("--help");
    for (const name of moduleNames("commands")) expect(stdout).toContain(`\n  ${name} `);
    expectDelegation(await host.covey("run", TASK));
  });

  test("its jobs run: a script, and the extraction of a page", async () => {
    const site = await startSite({ "/page": "<h1>Title</h1>" });
    const calls = [
      ["exec", { command: "seq 3 | tac" }],
      ["web_fetch", { url: `${site.url}/page` }],
    ];
    const model = await startModel((call) => (call.results.length > 0 ? say(call.results.join()) : use(...calls)));
    onTestFinished(() => Promise.all([model.close(), site.close()]));
    host.write(
      "jobs.json5",
      JSON.stringify(modelConfig(model, { tools: { web: { fetch: { ssrfPolicy: site.ssrfPolicy } } } })),
    );
    const { stdout } = await host.covey("run", "Go.", "--config", "jobs.json5");
    expect(stdout).toContain("3\n2\n1");
    expect(stdout).toContain("# Title");
  });

  test("covey/client loads in Node", async () => {
    const script =
      'import("covey/client").then(({ Covey }) => console.log(typeof new Covey({ url: "http://localhost", key: "k" }).getTask))';
    expect((await host.run(process.execPath, "-e", script)).stdout).toBe("function\n");
  });

  test("covey deploy fetches wrangler, once", async () => {
    expect(existsSync(join(host.cwd, "node_modules/wrangler"))).toBe(false);
    expect((await host.covey("deploy", "--dry-run")).stderr).toContain("Fetching wrangler@");
    expect(await host.covey("deploy", "--dry-run")).toEqual({ stdout: expect.stringContaining("env.AI"), stderr: "" });
  });

  test("the last release's wrangler.toml still builds, pointed at the package's src/worker.ts", async () => {
    const { stdout } = await host.run("git", "-C", packageRoot, "show", "948ee6d:wrangler.toml");
    host.write("wrangler.toml", stdout.replace("src/worker.ts", "node_modules/covey/src/worker.ts"));
    expect(await plainWrangler(host)).toContain("sessions_spawn");
  });

  describe("a project that covey init makes", () => {
    let template = "";
    beforeAll(async () => {
      await host.covey("init", project.cwd);
      await project.install();
      template = project.read("src/worker.ts");
    });

    test("it type-checks, with every extension and Covey's declarations too, and a wrong tool does not", async () => {
      const imports = EXTENSIONS.map((name, index) => `import e${index} from "covey/extensions/${name}";`);
      const list = EXTENSIONS.map((_, index) => `e${index}`);
      const source = `import { createCovey } from "covey/core"; ${imports.join("")} createCovey({ extensions: [${list}] });`;
      project.write("src/other.ts", source);
      project.write("src/client.ts", readFileSync(join(packageRoot, "test/clients/typed-use.ts"), "utf8"));
      await project.run("npm", "run", "check", "--", "--skipLibCheck", "false");

      project.write("src/other.ts", template.replace("async ({ number })", "async ({ number, colour }, { session })"));
      const { stdout } = await project.run("npm", "run", "check").catch((error) => error);
      expect(stdout).toMatch(/'colour' does not exist.*'session' does not exist/s);
    });

    test("it answers with its own tool", async () => {
      const model = await startModel((call) =>
        call.results.length > 0 ? say(call.results[0]) : use(["find_order", { number: "7" }]),
      );
      onTestFinished(() => model.close());
      expectDelegation(await project.covey("run", TASK));
      project.write("mock.json5", JSON.stringify(modelConfig(model)));
      const { stdout } = await project.covey("run", "Where is order 7?", "--config", "mock.json5");
      expect(JSON.parse(stdout)).toEqual({ number: "7", status: "shipped" });
    });

    test("it passes a dry run, and deploys with its tool and its keys under its own name", async () => {
      expect((await project.covey("deploy", "--dry-run")).stdout).toContain("env.SESSION");
      expect(cloudflare.requests).toEqual([]);
      await project.covey("deploy");
      const workers = cloudflare.requests.flatMap((route) => /\/scripts\/([^/]+)/.exec(route)?.[1] ?? []);
      expect([...new Set(workers)]).toEqual(["my-shop"]);
      expect(cloudflare.secrets).toHaveProperty("COVEY_MASTER_KEY");
      expect(marksIn(cloudflare.uploads.at(-1))).toEqual(Object.keys(MARKS));
    });

    test("what it leaves out is not uploaded, by covey deploy or by plain wrangler", async () => {
      const few = `import web from "covey/extensions/web";\n${template.replace("tools:", "extensions: [web], tools:")}`;
      project.write("src/few.ts", few);
      await project.covey("deploy", "--worker", "src/few.ts");
      expect(marksIn(cloudflare.uploads.at(-1))).toEqual(["own", "web"]);
      expectDelegation(await project.covey("run", TASK, "--worker", "src/few.ts"));

      project.write("src/worker.ts", few.replace('"covey"', '"covey/core"'));
      expect(marksIn(await plainWrangler(project))).toEqual(["own", "web"]);
    });
  });
});

/** A text that only this part of a Worker has. */
const MARKS = {
  own: "Look up an order",
  web: "api.search.brave.com",
  channels: "api.telegram.org",
  browser: "Page.navigate",
  mcp: "notifications/initialized",
  workflows: "qjs_eval",
};

function marksIn(code) {
  return Object.keys(MARKS).filter((name) => code.includes(MARKS[name]));
}

test("covey run works when installed from a git URL", async () => {
  const { run, write, install, covey } = folder("git");
  const commit = (await run("git", "-C", packageRoot, "rev-parse", "HEAD")).stdout.trim();
  write("package.json", "{}");
  await install(`git+${pathToFileURL(packageRoot)}#${commit}`);
  expectDelegation(await covey("run", TASK));
});

test("covey run works as the first command in a fresh clone", async () => {
  const { run } = folder("clone");
  await run("git", "clone", "--quiet", packageRoot, "covey");
  expectDelegation(await run("node", "covey/bin/covey.js", "run", TASK));
});
