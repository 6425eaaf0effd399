import { limits } from "../../../../limits/index.ts";
import { fromByte, toBytes, toText } from "../bytes.ts";
import { Unsupported } from "./errors.ts";

const CONTROLS: Record<string, string> = { a: "\x07", b: "\b", e: "\x1b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Reads backslash escapes. A backslash before one of `plain` is dropped, and any other stays. */
export function unescapeText(text: string, { octal = "[0-7]{1,3}", plain = "\\" } = {}): string {
  if (!text.includes("\\")) return text;
  const escapes = new RegExp(`\\\\(?:(${octal})|x([\\da-fA-F]{1,2})|(u[\\da-fA-F]{1,4}|U[\\da-fA-F]{1,8})|(.))`, "gs");
  const read = text.replace(escapes, (all, eight, hex, unicode, other) => {
    if (other) return CONTROLS[other] ?? (plain.includes(other) ? other : all);
    if (unicode) return String.fromCodePoint(Number.parseInt(unicode.slice(1), 16));
    return fromByte(Number.parseInt(eight ?? hex, eight ? 8 : 16) & 255);
  });
  return toText(toBytes(read));
}

/** C rounds an exact half to the even digit, and JavaScript away from zero. */
function rounded(value: number, digits: number, method: "toFixed" | "toExponential"): string {
  if (digits > 60) throw new Unsupported("a precision over 60");
  if (method === "toFixed" && value >= 1e21) return `${BigInt(value)}${digits > 0 ? "." : ""}${"0".repeat(digits)}`;
  const [, down, exponent = ""] = /^(.*[02468])\.?50{39}(e.*)?$/.exec(value[method](digits + 40)) ?? [];
  return (down ? down + exponent : value[method](digits)).replace(/e([+-])(\d)$/, "e$10$2");
}

function digitsOf(value: number | bigint, kind: string, precision: number | undefined): string {
  const radix = { d: 10, i: 10, u: 10, o: 8, x: 16 }[kind];
  if (typeof value === "number" && !Number.isFinite(value)) return Number.isNaN(value) ? "nan" : "inf";
  if (radix) {
    const whole = typeof value === "bigint" ? value : BigInt(Math.trunc(value));
    const shown = "di".includes(kind) ? (whole < 0n ? -whole : whole) : BigInt.asUintN(64, whole);
    return shown.toString(radix).padStart(precision ?? 0, "0");
  }
  const size = Math.abs(Number(value));
  if (kind !== "g") return rounded(size, precision ?? 6, kind === "f" ? "toFixed" : "toExponential");
  const significant = Math.max(1, precision ?? 6);
  const scientific = rounded(size, significant - 1, "toExponential");
  const exponent = Number(scientific.split("e")[1]);
  const text =
    exponent < -4 || exponent >= significant ? scientific : rounded(size, significant - 1 - exponent, "toFixed");
  return text.replace(/(\.\d*?)0*(e|$)/, (_, kept, end) => (kept === "." ? "" : kept) + end);
}

/** The arguments of a `printf`, each taken in the form that its directive asks for. */
export interface Arguments {
  number(isWhole: boolean, precision?: number): number | bigint;
  text(kind: string): string;
  /** What a width counts. */
  lengthOf(text: string): number;
  literal(text: string): string;
}

export function format(template: string, args: Arguments): string {
  const directives = /%([-+ 0#']*)(\*|\d*)(?:\.(\*|\d*))?l*(.?)|[^%]+/gs;
  return template.replace(directives, (all, flags, widthText, precisionText, kind) => {
    if (flags === undefined) return args.literal(all);
    if (kind === "%") return kind;
    if (!/^[diouxXeEfFgGscbq]$/.test(kind) || flags.includes("#")) throw new Unsupported(`the directive ${all}`);
    const sized = (text: string): number => Number(text === "*" ? args.number(true) : text);
    const signedWidth = sized(widthText);
    const precision = precisionText === undefined ? undefined : sized(precisionText);
    const width = Math.abs(signedWidth);
    if (Math.max(width, precision ?? 0) > limits.execOutputBytes) throw new Unsupported("a width over the limit");
    const isLeft = flags.includes("-") || signedWidth < 0;
    let text: string;
    if ("scbq".includes(kind)) {
      text = args.text(kind);
      if (precision !== undefined) text = [...text.slice(0, 2 * precision)].slice(0, precision).join("");
    } else {
      const value = args.number(/[diouxX]/.test(kind), precision);
      const isNegative = /[di]/.test(kind) ? value <= -1 : !/[ouxX]/.test(kind) && value < 0;
      const sign = isNegative ? "-" : (/[+ ]/.exec(flags)?.[0] ?? "");
      const digits = digitsOf(value, kind.toLowerCase(), precision);
      text = sign + (flags.includes("0") && !isLeft ? digits.padStart(width - sign.length, "0") : digits);
      if (/[A-Z]/.test(kind)) text = text.toUpperCase();
    }
    const padding = width > 0 ? " ".repeat(Math.max(0, width - args.lengthOf(text))) : "";
    return isLeft ? text + padding : padding + text;
  });
}

export function formatNumber(template: string, value: number): string {
  return format(template, {
    number: () => value,
    text: () => String(value),
    lengthOf: (it) => it.length,
    literal: String,
  });
}
