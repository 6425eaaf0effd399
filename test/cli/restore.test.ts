import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import { makeFolder, removeFolder, runCli } from "../support/index.ts";

const folder = makeFolder();
afterAll(() => removeFolder(folder));

/** One entry of a tar file, written by hand, since a library would mend its path. */
function entry(path, text, link = "") {
  const header = Buffer.alloc(512);
  const fields = { 0: path, 100: "0000600", 124: text.length.toString(8).padStart(11, "0"), 148: " ".repeat(8) };
  for (const [at, it] of Object.entries({ ...fields, 156: link ? "2" : "0", 157: link, 257: "ustar\x0000" })) {
    header.write(it, Number(at));
  }
  const sum = header.reduce((total, byte) => total + byte);
  header.write(`${sum.toString(8).padStart(6, "0")}\0`, 148);
  return Buffer.concat([header, Buffer.from(text)], 512 + Math.ceil(text.length / 512) * 512);
}

test("a restore writes nothing outside its folder, by a path or through a link", async () => {
  const manifest = entry("covey-backup.json", JSON.stringify({ format: 1, takenAtMs: 1, files: 1 }));
  const cases = {
    dots: [entry("state/../../../escaped", "x")],
    absolute: [entry(join(folder, "escaped"), "x")],
    link: [entry("state/out", "", folder), entry("state/out/escaped", "x")],
  };
  const codes = Object.entries(cases).map(async ([name, entries]) => {
    const file = join(folder, `${name}.tgz`);
    writeFileSync(file, gzipSync(Buffer.concat([manifest, ...entries, Buffer.alloc(1024)])));
    return (await runCli(["restore", file, "--state", join(folder, name)])).code;
  });
  expect(await Promise.all(codes)).toEqual([1, 1, 0]);
  expect(readdirSync(folder)).not.toContain("escaped");
  expect(readdirSync(join(folder, "link/out"))).toEqual(["escaped"]);
});
