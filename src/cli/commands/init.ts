import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { defineCommand } from "../command.ts";
import { npm } from "../npm.ts";
import { packageRoot } from "../paths.ts";
import { readManifest } from "../project.ts";
import { projectFiles, projectManifest, projectName } from "../template.ts";

const VENDOR = "vendor";

export default defineCommand({
  summary: "Make a project that adds tools of its own to Covey",
  usage: "covey init [folder]",
  mostArgs: 1,
  async run({ args: [given = "."], print }) {
    const folder = resolve(given);
    const manifest = readManifest(folder);
    const name = projectName(folder);
    const files = projectFiles(name, folder);
    const taken = Object.keys(files).filter((file) => file !== ".gitignore" && existsSync(join(folder, file)));
    if (taken.length > 0) throw new Error(`${folder} has ${taken.join(", ")} already. Name another folder.`);

    const covey = manifest.dependencies?.covey ?? manifest.devDependencies?.covey ?? packInto(folder);
    files["package.json"] = `${JSON.stringify(projectManifest(name, covey, manifest), null, 2)}\n`;
    for (const [file, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), text);
    }
    const steps = [
      ...(relative(".", folder) ? [`cd ${/^[\w./-]+$/.test(given) ? given : JSON.stringify(given)}`] : []),
      "npm install",
      "npx covey dev",
    ];
    print(
      { folder, files: Object.keys(files) },
      `Made a project in ${folder}. Its tool is in src/worker.ts. To run it:\n\n  ${steps.join("\n  ")}`,
    );
  },
});

/** A project gets the very Covey that made it, as a packed file. Gives the dependency that names it. */
function packInto(folder: string): string {
  const destination = join(folder, VENDOR);
  mkdirSync(destination, { recursive: true });
  const output = npm(["pack", "--loglevel=error"], packageRoot, {
    pack_destination: destination,
    ignore_scripts: "false",
  });
  return `file:${VENDOR}/${output.split("\n").at(-1)}`;
}
