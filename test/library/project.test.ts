// What the commands do with a project's own Worker. test/slow/install.test.ts has the built package.
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { unstable_readConfig as readWranglerConfig } from "wrangler";
import { bundleWorker } from "../../src/cli/local/bundle.ts";
import { coreAliasFor } from "../../src/cli/local/core-alias.ts";
import { packageRoot } from "../../src/cli/paths.ts";
import { projectName } from "../../src/cli/template.ts";
import { makeFolder, removeFolder, runCli, spawnCovey } from "../support/index.ts";

const ENTRY = join(packageRoot, "src/cli/local/entry.js");
const EXPORTS = `export const { Session, LaneCoordinator, Tenant, Registry, Workspace, DiscordGateway } = covey.objects;
export default covey.worker;`;

function folderWith(files) {
  const folder = makeFolder();
  onTestFinished(() => removeFolder(folder));
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), text);
  }
  return folder;
}

/** In it, `covey` is this checkout's source. */
function projectWith(files) {
  const tsconfig = JSON.stringify({ extends: join(packageRoot, "tsconfig.json") });
  const folder = folderWith({ "tsconfig.json": tsconfig, ...files });
  symlinkSync(join(packageRoot, "node_modules"), join(folder, "node_modules"));
  return folder;
}

test("covey dev runs the Worker that package.json names, with the variables of .dev.vars but not its keys", async () => {
  const folder = projectWith({
    "package.json": '\uFEFF{ "covey": { "worker": "my worker.ts" } }\r\n',
    ".dev.vars": '\uFEFFSHOP="Corner shop"\r\nCOVEY_ADMIN_KEY=for-wrangler-only-0123456789abcdef\r\n',
    "my worker.ts": `import { createCovey, defineTool } from "covey";
      import { z } from "zod";
      const execute = (_, { env }) => ({ shop: env.SHOP });
      const tools = [defineTool({ name: "shop", description: "The shop.", parameters: z.object({}), execute })];
      const covey = createCovey({ tools, extensions: [] });
      ${EXPORTS}`,
  });
  const covey = await spawnCovey({ folder });
  onTestFinished(() => covey.close());
  expect(await covey.invoke("shop", {})).toEqual({ shop: "Corner shop" });
  expect(covey.adminKey).not.toContain("for-wrangler-only");
});

test("covey dev takes the secret of a project's own channel from the environment", async () => {
  const covey = await spawnCovey({
    args: ["--worker", join(import.meta.dirname, "app.js")],
    config: { channels: { pager: { token: "${PAGER_TOKEN}", url: "https://pager.example" } } },
    env: { PAGER_TOKEN: "pager-token" },
  });
  onTestFinished(() => covey.close());
  const json = { id: "1", from: "stranger", text: "Hello" };
  expect(covey.output()).not.toContain("Warning");
  expect((await covey.fetch("/channels/default/pager", { json, headers: { "x-token": "wrong" } })).status).toBe(401);
});

test("an extension that is left out is not in the bundle, and an edit makes a new bundle", async () => {
  const source = (name) => `import { createCovey } from "covey";
    import extension from "covey/extensions/${name}";
    const covey = createCovey({ extensions: [extension] });
    ${EXPORTS}`;
  const worker = join(projectWith({}), "worker.ts");
  for (const name of ["web", "acp"]) {
    writeFileSync(worker, source(name));
    const code = Object.values(await bundleWorker(ENTRY, worker)).map(({ contents }) => contents);
    const folders = [...code.join("\n").matchAll(/^\/\/ .*src\/extensions\/([\w-]+)/gm)].map((match) => match[1]);
    expect([...new Set(folders)]).toEqual([name]);
  }
});

const NAMED = 'import { createCovey } from "covey";';

test.each([
  [true, `${NAMED} export default createCovey({ ...options, "extensions": [...mine], tools: [] });`],
  [true, 'import { createCovey as make } from "covey"; export default make({ extensions: [] });'],
  [false, `${NAMED} export default createCovey(/* { extensions: [] } */);`],
  [false, `${NAMED} export default createCovey({ tools: [{ extensions: [] }] });`],
  [false, `${NAMED} export default createCovey({ extensions: few ? [] : undefined });`],
  [false, `${NAMED} export default createCovey({ extensions: [], ...options });`],
  [false, `${NAMED} export default few ? createCovey({ extensions: [] }) : createCovey();`],
  [false, `${NAMED} export default build({ createCovey });`],
  [false, 'import * as covey from "covey"; export default covey.createCovey();'],
  [false, 'export default (await import("covey")).createCovey();'],
])("the default extensions can be dropped: %s, for %s", async (expected, source) => {
  const core = await coreAliasFor(join(projectWith({ "worker.ts": source }), "worker.ts"));
  expect(core).toBe(expected ? join(packageRoot, "src/core.ts") : undefined);
});

test.each([
  ["missing.ts", '--worker names "missing.ts", which is not a file.'],
  ["broken.ts", "broken.ts:1:"],
  ["uninstalled.ts", "Run npm install"],
  ["partial.ts", "partial.ts must export Session, LaneCoordinator"],
])("--worker %s is refused with its cause", async (file, cause) => {
  const cwd = folderWith({
    "broken.ts": "const = 1;",
    "uninstalled.ts": `${NAMED} const covey = createCovey(); ${EXPORTS}`,
    "partial.ts": "export default { fetch: () => new Response() };",
  });
  const result = await runCli(["run", "Hello", "--worker", file], { cwd });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
});

test("covey init adds to a package.json and a .gitignore, and overwrites nothing", async () => {
  const manifest = { name: "shop", scripts: { start: "node app.js" }, devDependencies: { covey: "file:c.tgz" } };
  const root = folderWith({ "Café 2/package.json": JSON.stringify(manifest), "Café 2/.gitignore": "*.log" });
  const read = (file) => readFileSync(join(root, "Café 2", file), "utf8");
  expect(await runCli(["init", "Café 2"], { cwd: root })).toMatchObject({ code: 0 });
  expect(JSON.parse(read("package.json"))).toMatchObject({ ...manifest, covey: { worker: "src/worker.ts" } });
  expect(Object.keys(JSON.parse(read("package.json")).dependencies)).toEqual(["zod"]);
  expect(read(".gitignore")).toMatch(/^\*\.log\n.*^\.covey\/$/ms);
  expect(readdirSync(join(root, "Café 2"))).not.toContain("vendor");
  expect(readWranglerConfig({ config: join(root, "Café 2/wrangler.toml"), env: "production" }).name).toBe("cafe-2");

  writeFileSync(join(root, "Café 2/src/worker.ts"), "// Mine");
  const again = await runCli(["init"], { cwd: join(root, "Café 2") });
  expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining("has src/worker.ts") });
  expect(read("src/worker.ts")).toBe("// Mine");
});

test("a project's name suits npm and Cloudflare, whatever its folder is called", () => {
  const names = ["/a/_My  Shop!", "/a/商店", "/a/Covey", `/a/${"x".repeat(53)} y`].map(projectName);
  expect(names).toEqual(["my-shop", "my-covey", "my-covey", "x".repeat(53)]);
});

test("a small and a large Worker can be bundled at once", async () => {
  const folder = folderWith({
    "small.js": "export default {};",
    "large.js": `export * from ${JSON.stringify(ENTRY)};`,
  });
  const [small, large] = await Promise.all(["small.js", "large.js"].map((file) => bundleWorker(join(folder, file))));
  expect(Object.keys(small)).toEqual(["worker.js"]);
  expect(Object.keys(large).length).toBeGreaterThan(1);
});
