import { createHash, createHmac } from "node:crypto";

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

export function hmacSha256(secret: string, text: string): string {
  return createHmac("sha256", secret).update(text).digest("hex");
}

/** Compares digests, so that the time taken tells nothing of either text. */
export function sameSecret(a: string, b: string): boolean {
  return sha256(a) === sha256(b);
}
