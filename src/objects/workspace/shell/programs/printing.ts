import { toBytes } from "../bytes.ts";
import { Failure, Unsupported } from "./errors.ts";
import { format, formatNumber, unescapeText } from "./format.ts";
import { Options } from "./options.ts";
import type { Process } from "./process.ts";

export function echo(process: Process): void {
  const words = [...process.args];
  let flags = "";
  while (/^-[neE]+$/.test(words[0] ?? "")) flags += words.shift();
  const line = words.join(" ") + (flags.includes("n") ? "" : "\n");
  if (!/e[^E]*$/.test(flags)) process.print(line);
  else
    process.print(
      unescapeText(
        line.replace(/\\\\|\\c.*/gs, (it) => (it === "\\\\" ? it : "")),
        { octal: "0[0-7]{0,3}" },
      ),
    );
}

function quoted(text: string): string {
  if (/\p{Cc}/u.test(text)) throw new Unsupported("%q of a control character");
  return text.replace(/[ !"$&'()*,;<>?[\\\]^`{|}]|^[#~]/g, "\\$&") || "''";
}

/** Bash reads a long double. This double is on the same side of the written number, and so rounds the same way. */
function likeLongDouble(written: string, precision: number): number {
  const value = Number(written);
  const [, whole = "", fraction = "", exponent = "0"] = /^(\d*)(?:\.(\d*))?(?:e(.*))?$/i.exec(written) ?? [];
  const scale = Number(exponent) - fraction.length;
  if (Math.abs(scale) > 290 || written.length > 290) throw new Unsupported(`the number ${written}`);
  if (value === 0) return value;
  const sideAt = (bits: number): number => {
    const shift = bits - 1 - Math.floor(Math.log2(value));
    const above = BigInt(whole + fraction) * 10n ** BigInt(Math.max(0, scale)) * 2n ** BigInt(Math.max(0, shift));
    const below = 10n ** BigInt(Math.max(0, -scale)) * 2n ** BigInt(Math.max(0, -shift));
    return above % below === 0n ? 0 : 2n * (above % below) > below ? 1 : -1;
  };
  if (sideAt(53) !== 0 && Math.log10(value) + precision > 15) throw new Unsupported("a number of over 15 digits");
  return sideAt(53) === sideAt(64) ? value : value * (1 + sideAt(64) * Number.EPSILON);
}

export async function printf(process: Process): Promise<void> {
  const options = new Options(process.args, "v:", { stopsAtOperand: true });
  const [template, ...values] = options.operands;
  if (template === undefined) throw new Failure("usage: printf [-v var] format [arguments]", 2);
  let used = 0;
  const number = (isWhole: boolean, precision = 6): number | bigint => {
    const written = (values[used++] ?? "").trimStart();
    if (/^['"]/.test(written)) return written.codePointAt(1) ?? 0;
    const valid = isWhole ? /^([-+]?)(0[xX][\da-fA-F]+|0[0-7]*|\d+)/ : /^([-+]?)((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)/;
    const [read = "", sign, digits = "0"] = valid.exec(written) ?? [];
    if (read !== written) process.warn(`${written}: invalid number`);
    const size = isWhole ? BigInt(digits.replace(/^0(?=\d)/, "0o")) : likeLongDouble(digits, precision);
    return sign === "-" ? -size : size;
  };
  const text = (kind: string): string => {
    const value = values[used++] ?? "";
    if (kind === "b") return unescapeText(value, { octal: "0?[0-7]{1,3}" });
    return kind === "q" ? quoted(value) : kind === "c" ? value.charAt(0) : value;
  };
  const literal = (it: string): string => unescapeText(it, { plain: "\\\"'?" });
  do process.print(format(template, { number, text, literal, lengthOf: (it) => toBytes(it).length }));
  while (used > 0 && used < values.length);
  const [, variable, index] = /^([^[]+)(?:\[(.*)\])?$/.exec(options.get("v") ?? "") ?? [];
  if (variable) await process.shell.assignShellVariable?.(variable, process.stdout, index);
  if (variable) process.stdout = "";
}

export function seq(process: Process): void {
  const at = process.args.findIndex((arg, n) => /^-[\d.]/.test(arg) && !/^-[sf]$/.test(process.args[n - 1] ?? ""));
  const args = at < 0 ? process.args : process.args.toSpliced(at, 0, "--");
  const options = new Options(args, "s/separator: w/equal-width f/format:");
  const { operands } = options;
  const bad = operands.find((it) => it === "" || !Number.isFinite(Number(it)));
  if (bad !== undefined || !operands[0] || operands.length > 3) throw new Failure(`invalid argument: '${bad ?? ""}'`);
  const [first, step] = [operands.length > 1 ? operands[0] : "1", operands.length > 2 ? (operands[1] as string) : "1"];
  if (Number(step) === 0) throw new Failure("invalid Zero increment value");
  const last = Number(operands.at(-1));
  const decimals = Math.max(...[first, step].map((it) => it.split(".")[1]?.length ?? 0));
  const width = Math.max(first.length, ...[Number(first), last].map((it) => it.toFixed(decimals).length));
  const template = options.get("f") ?? (options.has("w") ? `%0${width}.${decimals}f` : undefined);
  const count = Math.floor((last - Number(first)) / Number(step) + 1e-9) + 1;
  const separator = options.get("s") ?? "\n";
  process.hold(count);
  for (let n = 0; n < count; n++) {
    const value = Number(first) + n * Number(step);
    process.print(
      (template ? formatNumber(template, value) : value.toFixed(decimals)) + (n < count - 1 ? separator : "\n"),
    );
  }
}
