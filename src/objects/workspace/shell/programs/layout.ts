import { Unsupported } from "./errors.ts";
import { joinPath, type Process } from "./process.ts";

export async function tree(process: Process): Promise<void> {
  const options = process.options("a d L: f dirsfirst noreport");
  const depth = Number(options.get("L") ?? Number.POSITIVE_INFINITY);
  const counts = { folders: 0, files: 0 };
  const draw = async (folder: string, indent: string, level: number): Promise<number> => {
    const entries = [];
    for (const name of await process.list(folder)) {
      const path = joinPath(folder, name);
      const isFolder = (await process.stat(path))?.isDirectory === true;
      if ((options.has("a") || !name.startsWith(".")) && (isFolder || !options.has("d")))
        entries.push({ name, path, isFolder });
    }
    if (options.has("dirsfirst")) entries.sort((a, b) => Number(b.isFolder) - Number(a.isFolder));
    for (const [at, { name, path, isFolder }] of entries.entries()) {
      const isLast = at === entries.length - 1;
      process.print(`${indent}${isLast ? "└" : "├"}── ${options.has("f") ? path : name}\n`);
      counts[isFolder ? "folders" : "files"]++;
      if (isFolder && level < depth) await draw(path, indent + (isLast ? "    " : "│\u00a0\u00a0 "), level + 1);
    }
    return entries.length;
  };
  for (const path of options.operands.length > 0 ? options.operands : ["."]) {
    if (!(await process.stat(path))?.isDirectory) throw new Unsupported(`the tree of ${path}, which is no folder,`);
    process.print(`${path}\n`);
    if ((await draw(path, "", 1)) > 0) counts.folders++;
  }
  const files = options.has("d") ? "" : `, ${counts.files} file${counts.files === 1 ? "" : "s"}`;
  if (!options.has("noreport"))
    process.print(`\n${counts.folders} director${counts.folders === 1 ? "y" : "ies"}${files}\n`);
}

export async function column(process: Process): Promise<void> {
  const options = process.options("t/table s/separator: o/output-separator:");
  if (!options.has("t")) throw new Unsupported("filling columns without -t");
  const separators = options.get("s")?.replace(/[\\\]^-]/g, "\\$&");
  const rows: string[][] = [];
  for await (const { text } of process.inputs(options.operands)) {
    if (/[\u0300-\u036f\u1100-\u11ff\u2600-\uffff]/.test(text)) throw new Unsupported("aligning wide characters");
    for (const line of process.lines(text).filter((it) => it.trim() !== ""))
      rows.push(separators ? line.split(new RegExp(`[${separators}]`)) : line.trim().split(/[ \t]+/));
  }
  const widths: number[] = [];
  for (const row of rows) for (const [at, { length }] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, length);
  for (const row of rows) {
    const cells = widths.map((width, at) => (row[at] ?? "").padEnd(at < widths.length - 1 ? width : 0));
    process.print(`${cells.join(options.get("o") ?? "  ")}\n`);
  }
}
