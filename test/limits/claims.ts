import { existsSync, readFileSync, writeFileSync } from "node:fs";

/** Written by `npm run test:limits`. A `?` marks a claim that has not been seen to hold. */
const RECORD = "test/limits/shown.txt";

/** That a test passes, and fails once the limit is lifted. */
export interface Claim {
  name: string;
  /** A minimum is lifted by lowering it. */
  way: "raised" | "lowered";
  file: string;
  /** A part of the test's title that stands in the file. An empty one means any test there. */
  title: string;
  isUnproven?: boolean;
}

export const read = (file: string) => readFileSync(file, "utf8");

export function readClaims(): Claim[] {
  return [...read(RECORD).matchAll(/^(\w+) \| (\w+)(\??) \| (\S+) \| (.+)$/gm)].map(
    ([, name, way, mark, file, title]) => ({
      name,
      way,
      file,
      title,
      isUnproven: mark === "?",
    }),
  );
}

export function writeClaims(claims: Claim[]): void {
  const lines = claims.map(
    ({ name, way, file, title, isUnproven }) => `${name} | ${way}${isUnproven ? "?" : ""} | ${file} | ${title}\n`,
  );
  writeFileSync(RECORD, lines.sort().join(""));
}

export function testExists({ file, title }: Claim): boolean {
  return existsSync(file) && read(file).includes(title);
}

/** The longest run of a title's words that its file holds. A table or a template fills in the others. */
export function writtenPart(title: string, file: string): string {
  const [words, source] = [title.split(" "), read(file)];
  const parts = words.flatMap((_, from) => words.slice(from).map((_, more) => words.slice(from, from + more + 1)));
  const written = parts.map((part) => part.join(" ")).filter((part) => source.includes(part));
  return written.sort((a, b) => b.length - a.length)[0];
}
