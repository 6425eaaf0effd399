import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Writes the licence of each library that the built files hold a copy of. */
export function writeNotices(inputs: string[]): void {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const files = readdirSync(folder, { withFileTypes: true }).filter(
      (it) => it.isFile() && /^(licen[cs]e|notice|copying)/i.test(it.name),
    );
    const texts = files.map((file) => readFileSync(join(folder, file.name), "utf8").trim());
    return [`## ${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  writeFileSync("dist/NOTICES.md", `# The libraries that are built into Covey\n\n${notices.join("\n\n")}\n`);
}
