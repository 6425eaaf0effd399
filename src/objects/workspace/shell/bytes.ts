import { Buffer, isUtf8 } from "node:buffer";

// The interpreter damages whatever is not UTF-8. So inside the shell such a byte is a character for private use,
// U+10FE80 to U+10FEFF, and becomes a byte again when it is stored.
const BASE = 0x10fe00;
const STAND_IN = /[\u{10fe80}-\u{10feff}]/u;
/** In Latin-1: a well-formed character of UTF-8 that is no stand-in, or else a single byte. */
const SEQUENCE =
  /(?:[\xc2-\xdf]|\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|(?:[\xe1-\xec\xee\xef]|\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4(?!\x8f[\xba\xbb])[\x80-\x8f])[\x80-\xbf])[\x80-\xbf]|[\x80-\xff]/g;

export function fromByte(byte: number): string {
  return String.fromCodePoint(byte < 0x80 ? byte : BASE + byte);
}

export function hasRawBytes(text: string): boolean {
  return STAND_IN.test(text);
}

/** `toBytes` gives back the same bytes, whatever they are. */
export function toText(bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const text = isUtf8(buffer) ? buffer.toString() : undefined;
  if (text !== undefined && !hasRawBytes(text)) return text;
  const decode = (it: string): string =>
    it.length > 1 ? Buffer.from(it, "latin1").toString() : fromByte(it.charCodeAt(0));
  return buffer.toString("latin1").replace(SEQUENCE, decode);
}

export function toBytes(text: string): Buffer {
  const bytes = Buffer.from(text);
  if (!hasRawBytes(text)) return bytes;
  let length = 0;
  for (let at = 0; at < bytes.length; ) {
    const isStandIn = bytes[at] === 0xf4 && bytes.readUInt32BE(at) >>> 9 === 0xf48fba80 >>> 9;
    const byte = isStandIn
      ? ((bytes.readUInt8(at + 2) & 3) << 6) | (bytes.readUInt8(at + 3) & 63)
      : bytes.readUInt8(at);
    bytes[length++] = byte;
    at += isStandIn ? 4 : 1;
  }
  return bytes.subarray(0, length);
}

/** What the interpreter read from a pipe or a file is UTF-8 with one character for each byte. */
export function fromPipe(piped: string): string {
  if (!/[\x80-\xff]/.test(piped) || /[\u0100-\uffff]/.test(piped)) return piped;
  const bytes = Buffer.from(piped, "latin1");
  return isUtf8(bytes) ? bytes.toString() : piped;
}

/** In the order of their bytes, as in the locale C.UTF-8. */
export function compareTexts(a: string, b: string): number {
  if (/[\ud800-\udfff]/.test(a) || /[\ud800-\udfff]/.test(b)) return Buffer.compare(toBytes(a), toBytes(b));
  return a < b ? -1 : Number(a > b);
}
