import { execFile, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { promisify } from "node:util";
import { makeFolder, removeFolder } from "../../support/folders.ts";
import { FILES } from "./fixture.ts";

const PROGRAMS = "gawk jq rg tree file column strings gzip";

/** For `skipIf`. Under CI it throws instead. */
export function lacksGnuTools(): boolean {
  if (spawnSync("bash", ["-c", `type ${PROGRAMS} && sed --version && ls --version`]).status === 0) return false;
  const needed = `the GNU tools and ${PROGRAMS} on the PATH`;
  if (process.env.CI) throw new Error(`These tests need ${needed}, and CI may not skip them.`);
  console.warn(`Skipping tests that need ${needed}.`);
  return true;
}

const DRIVER = `mkdir bin; ln -s "$(type -P gawk)" bin/awk; umask 022; top=$PWD
for script in *.sh; do
  n=\${script%.sh}; cp -a start $n; cd $n
  HOME=$PWD PATH=$top/bin:$PATH bash ../$script </dev/null >> ../$n.out 2>> ../$n.err; echo $? > ../$n.code
  cd ..
done`;

/** What real bash makes of each script, in a copy of the fixture. */
export async function runForReal(scripts: string[]) {
  const top = realpathSync(makeFolder());
  for (const [path, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(top, "start", path)), { recursive: true, mode: 0o755 });
    writeFileSync(join(top, "start", path), content, { mode: path.endsWith(".sh") ? 0o755 : 0o644 });
  }
  for (const [n, script] of scripts.entries()) writeFileSync(join(top, `${n}.sh`), script);
  const env = { PATH: process.env.PATH, LC_ALL: "C.UTF-8", TZ: "UTC" };
  await promisify(execFile)("bash", ["-c", DRIVER], { cwd: top, env });
  const outcomes = scripts.map((_, n) => {
    const read = (suffix) => readFileSync(join(top, `${n}.${suffix}`), "utf8");
    const folder = join(top, `${n}`);
    const stdout = read("out").replaceAll(folder, "/workspace");
    return { stdout, stderr: read("err"), exitCode: Number(read("code")), files: filesIn(folder) };
  });
  removeFolder(top);
  return outcomes;
}

function filesIn(folder: string) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    const content = entry.isFile()
      ? `${(statSync(path).mode & 0o777).toString(8)} ${readFileSync(path, "latin1")}`
      : "";
    return [relative(folder, path), content];
  });
  return Object.fromEntries(entries);
}
