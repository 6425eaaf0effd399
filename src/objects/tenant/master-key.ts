import { createHash } from "node:crypto";

/** Tells master keys apart without showing them. */
export function fingerprintOf(masterKey = ""): string {
  return createHash("sha256").update(masterKey).digest("hex").slice(0, 16);
}
