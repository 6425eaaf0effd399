// Prints the text files that git tracks in a repository, as the args of review.js.
import { isUtf8 } from "node:buffer";
import { execFileSync } from "node:child_process";
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";

const MOST_BYTES = 200_000;
const [repository = ".", ...patterns] = process.argv.slice(2);
const listing = execFileSync("git", ["-C", repository, "ls-files", "-z", "--", ...patterns], { maxBuffer: Infinity });

const files = [];
const skipped = [];
for (const path of listing.toString().split("\0").filter(Boolean)) {
  const stats = lstatSync(join(repository, path), { throwIfNoEntry: false });
  const bytes = stats?.isFile() && stats.size <= MOST_BYTES ? readFileSync(join(repository, path)) : undefined;
  if (bytes && isUtf8(bytes) && !bytes.includes(0)) files.push({ path, text: bytes.toString() });
  else skipped.push(path);
}
console.log(JSON.stringify({ files, skipped }));
