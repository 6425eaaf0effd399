import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { limits } from "../../../../limits/index.ts";
import { messageOf } from "../../../../refusal.ts";
import { toBytes, toText } from "../bytes.ts";
import { Failure, Unsupported } from "./errors.ts";
import { unescapeText } from "./format.ts";
import { Options } from "./options.ts";
import { Pattern } from "./pattern.ts";
import type { Process } from "./process.ts";

const BYTES = Array.from({ length: 256 }, (_, byte) => byte);

function bytesOfSet(written: string): number[] {
  if (/\[(.\*\d*|=.=)\]/.test(written)) throw new Unsupported(`the set ${written}`);
  const one = String.raw`(\\[0-7]{1,3}|\\.|.)`;
  const read = (token: string): number[] => [...toBytes(unescapeText(token).replace(/^\\(?=.)/, ""))];
  return [...written.matchAll(new RegExp(`\\[:\\w+:\\]|${one}(?:-${one})?`, "gsu"))].flatMap(([all, first, last]) => {
    if (first === undefined) {
      const members = new Pattern(`[${all}]`, { dialect: "basic" }, undefined);
      return BYTES.filter((byte) => byte < 128 && members.test(String.fromCharCode(byte)));
    }
    const [[from = 0], [to = 0]] = [read(first), read(last ?? first)];
    if (from > to) throw new Failure(`range-endpoints of '${all}' are in reverse collating sequence order`);
    return last === undefined ? read(first) : BYTES.slice(from, to + 1);
  });
}

export async function tr(process: Process): Promise<void> {
  const options = new Options(process.args, "c/C/complement d/delete s/squeeze-repeats", { stopsAtOperand: true });
  const [listed, to] = options.operands.map(bytesOfSet);
  const [deletes, squeezes] = [options.has("d"), options.has("s")];
  if (!listed || options.operands.length > 2 || (to ? (deletes && !squeezes) || to.length === 0 : deletes === squeezes))
    throw new Failure("missing or extra operand");
  const from = options.has("c") ? BYTES.filter((byte) => !listed.includes(byte)) : listed;
  const becomes = [...BYTES];
  for (const [at, byte] of from.entries()) becomes[byte] = deletes ? -1 : (to?.[at] ?? to?.at(-1) ?? byte);
  const squeezed = new Set(squeezes ? (to ?? from) : []);
  const bytes = toBytes(await process.read("-"));
  let length = 0;
  for (const byte of bytes) {
    const changed = becomes[byte] as number;
    if (changed >= 0 && !(bytes[length - 1] === changed && squeezed.has(changed))) bytes[length++] = changed;
  }
  process.print(toText(bytes.subarray(0, length)));
}

/** `md5sum` and its like. */
export async function checksum(process: Process): Promise<void> {
  const options = process.options("c/check");
  const sumOf = (text: string): string =>
    createHash(process.name.replace("sum", "")).update(toBytes(text)).digest("hex");
  for await (const { path, text } of process.inputs(options.operands)) {
    if (!options.has("c")) process.print(`${sumOf(text)}  ${path}\n`);
    for (const line of options.has("c") ? process.lines(text) : []) {
      const [, sum, file] = /^(\w+) [ *]?(.+)$/.exec(line) ?? [];
      if (!file) throw new Failure(`${path}: improperly formatted checksum line`);
      const isSame = sumOf(await process.read(file)) === sum;
      process.print(`${file}: ${isSame ? "OK" : "FAILED"}\n`);
      if (!isSame) process.warn("WARNING: a computed checksum did NOT match");
    }
  }
}

export async function base64(process: Process): Promise<void> {
  const options = process.options("d/decode w/wrap:");
  const text = await process.read(options.operands[0] ?? "-");
  const width = options.count("w") ?? 76;
  if (options.has("d")) {
    const valid = /^[A-Za-z\d+/=\n]*/.exec(text)?.[0] ?? "";
    process.print(toText(Buffer.from(valid, "base64")));
    if (valid !== text || valid.replaceAll("\n", "").length % 4 !== 0) process.warn("invalid input");
  } else {
    const encoded = toBytes(text).toString("base64");
    process.print(width > 0 ? encoded.replace(new RegExp(`.{1,${width}}`, "g"), "$&\n") : encoded);
  }
}

/** Also `gunzip` and `zcat`. */
export async function gzip(process: Process): Promise<void> {
  const options = process.options("c/stdout d/decompress k/keep f/force n 1 2 3 4 5 6 7 8 9");
  const unpacks = process.name !== "gzip" || options.has("d");
  for await (const { path, text } of process.inputs(options.operands)) {
    let result: string;
    try {
      result = toText(
        unpacks ? gunzipSync(toBytes(text), { maxOutputLength: limits.fileBytes }) : gzipSync(toBytes(text)),
      );
    } catch (error) {
      throw new Failure(`${path}: ${messageOf(error)}`);
    }
    const target = unpacks ? path.replace(/\.gz$/, "") : `${path}.gz`;
    if (path === "-" || process.name === "zcat" || options.has("c")) process.print(result);
    else if (target === path) process.warn(`${path}: unknown suffix -- ignored`, 2);
    else if (!options.has("f") && (await process.stat(target)))
      process.warn(`${target} already exists; not overwritten`, 2);
    else {
      await process.write(target, result);
      if (!options.has("k")) await process.shell.fs.rm(process.resolve(path));
    }
  }
}

export async function cmp(process: Process): Promise<void> {
  const options = process.options("s/quiet/silent");
  const [first = "-", second = "-"] = options.operands;
  const [a, b] = [toBytes(await process.read(first, 2)), toBytes(await process.read(second, 2))];
  process.exitCode = Number(!a.equals(b));
  if (process.exitCode === 0 || options.has("s")) return;
  const at = a.findIndex((byte, n) => byte !== b[n]);
  if (at < 0 || at === b.length)
    return process.warn(`EOF on ${at < 0 ? first : second} after byte ${Math.min(a.length, b.length)}`);
  process.print(
    `${first} ${second} differ: byte ${at + 1}, line ${a.subarray(0, at).filter((byte) => byte === 10).length + 1}\n`,
  );
}

export async function od(process: Process): Promise<void> {
  const options = process.options("c A: t: N: v");
  const [type, address] = [options.has("c") ? "c" : options.get("t"), options.get("A") ?? "o"];
  if ((type !== "c" && type !== "x1") || options.all("t").length + options.all("c").length > 1)
    throw new Unsupported("any format but one of -c and -t x1");
  const bytes = toBytes(await process.read(options.operands[0] ?? "-")).subarray(0, options.count("N"));
  const label = (at: number): string =>
    address === "n" ? "" : at.toString({ x: 16, d: 10 }[address] ?? 8).padStart(address === "x" ? 6 : 7, "0");
  const spell = (byte: number): string => {
    if (type === "x1") return ` ${byte.toString(16).padStart(2, "0")}`;
    const named = byte === 0 ? "0" : "abtnvfr"[byte - 7];
    return (
      named ? `\\${named}` : byte < 32 || byte > 126 ? byte.toString(8).padStart(3, "0") : String.fromCharCode(byte)
    ).padStart(4);
  };
  let [previous, repeats] = ["", 0];
  for (let at = 0; at < bytes.length; at += 16) {
    const row = Array.from(bytes.subarray(at, at + 16), spell).join("");
    repeats = row === previous && !options.has("v") ? repeats + 1 : 0;
    previous = row;
    if (repeats < 2) process.print(repeats === 1 ? "*\n" : `${label(at)}${row}\n`);
  }
  if (address !== "n") process.print(`${label(bytes.length)}\n`);
}
