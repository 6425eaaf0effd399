import { type Command, type CommandName, defineCommand } from "just-bash/browser";
import { awk } from "./awk/run.ts";
import { base64, checksum, cmp, gzip, od, tr } from "./binary.ts";
import { diff } from "./diff.ts";
import { Failure, Unsupported } from "./errors.ts";
import { find, xargs } from "./find.ts";
import { ls, realpath, stat, transfer } from "./folders.ts";
import { grep } from "./grep.ts";
import { jq } from "./jq/run.ts";
import { column, tree } from "./layout.ts";
import { LIBRARY_PROGRAMS, UNCHANGED } from "./library.ts";
import { cat, cut, headOrTail, nl, paste, split, tac, tee, wc } from "./lines.ts";
import { echo, printf, seq } from "./printing.ts";
import { type Meter, Process, type Program } from "./process.ts";
import { rg } from "./rg.ts";
import { sed } from "./sed/run.ts";
import { sort, uniq } from "./sort.ts";

/** A script counts on these without looking for them, and would go on after "command not found". */
const LACKING = "trap umask ulimit kill jobs ln dd shuf truncate install tar patch iconv numfmt nohup";

const lacking: Program = () => {
  throw new Unsupported("this command");
};

/** The library's versions of most of these give wrong answers. */
const PROGRAMS: Record<string, Program> = {
  ...LIBRARY_PROGRAMS,
  ...Object.fromEntries(LACKING.split(" ").map((name) => [name, lacking])),
  ...{
    awk,
    base64,
    cat,
    cmp,
    cut,
    diff,
    echo,
    find,
    grep,
    gzip,
    jq,
    ls,
    nl,
    od,
    paste,
    printf,
    realpath,
    rg,
    sed,
    seq,
  },
  ...{ column, sort, split, stat, tac, tee, tr, tree, uniq, wc, xargs },
  ...{ gawk: awk, egrep: grep, fgrep: grep, gunzip: gzip, zcat: gzip, head: headOrTail, tail: headOrTail },
  ...{ cp: transfer, mv: transfer, md5sum: checksum, sha1sum: checksum, sha256sum: checksum, sha512sum: checksum },
};

export const LIBRARY_COMMANDS = [...UNCHANGED, ...Object.keys(LIBRARY_PROGRAMS)] as CommandName[];

/** `refuse` ends the script, so that neither a pipe nor `2>/dev/null` can hide what was not done. */
export function commandsOf(
  more: Record<string, Program>,
  meter: Meter | undefined,
  refuse: (what: string) => void,
): Command[] {
  return Object.entries({ ...PROGRAMS, ...more }).map(([name, program]) =>
    defineCommand(name, async (args, shell) => {
      const process = new Process(name in more ? "bash" : name, args, shell, meter);
      try {
        await program(process);
      } catch (error) {
        if (error instanceof Failure) process.warn(error.message, error.exitCode);
        else if (error instanceof Unsupported) refuse(`${process.name}: ${error.message}`);
        else if (error instanceof RangeError) refuse(`${name}: work of this size or depth`);
        else throw error;
      }
      return { stdout: process.stdout, stderr: process.stderr, exitCode: process.exitCode, stdoutKind: "text" };
    }),
  );
}
