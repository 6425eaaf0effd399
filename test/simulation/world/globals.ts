import { createCipheriv, createDecipheriv, createHash, hkdfSync } from "node:crypto";
import type { World } from "./world.ts";

const TAG_BYTES = 16;

/** The same algorithms as WebCrypto's, which answers from other threads and so in no fixed order. */
const subtle = {
  digest: async (name, data) => createHash(name).update(data).digest(),
  importKey: async (_format, bytes) => bytes,
  deriveKey: async ({ salt, info }, master) => Buffer.from(hkdfSync("sha256", master, salt, info, 32)),
  async encrypt({ iv, additionalData }, key, data) {
    const cipher = createCipheriv("aes-256-gcm", key, iv).setAAD(additionalData);
    return Buffer.concat([cipher.update(data), cipher.final(), cipher.getAuthTag()]);
  },
  async decrypt({ iv, additionalData }, key, data) {
    const cipher = createDecipheriv("aes-256-gcm", key, iv).setAAD(additionalData);
    cipher.setAuthTag(data.subarray(-TAG_BYTES));
    return Buffer.concat([cipher.update(data.subarray(0, -TAG_BYTES)), cipher.final()]);
  },
};

/** workerd has it, and Node 24 does not. */
function toBase64(this: Uint8Array): string {
  return Buffer.from(this).toString("base64");
}

/** Points at the world what the code takes from the platform without its `Host`. The result undoes that. */
export function replaceGlobals(world: World): () => void {
  const timeout = (delayMs) => {
    const controller = new AbortController();
    world.clock.after(delayMs, () => controller.abort(TIMED_OUT));
    return controller.signal;
  };
  const replaced = [
    [globalThis, { fetch: (url, init) => world.servers.fetch(url, init) }],
    [AbortSignal, { timeout }],
    [Uint8Array, { fromBase64: (text) => Buffer.from(text, "base64") }],
    [Uint8Array.prototype, { toBase64 }],
    [crypto.subtle, subtle],
    [WebAssembly, { instantiate: async (module, imports) => new WebAssembly.Instance(module, imports) }],
  ].map(([owner, members]) => {
    const before = Object.fromEntries(Object.keys(members).map((name) => [name, owner[name]]));
    Object.assign(owner, members);
    return [owner, before];
  });
  return () => {
    for (const [owner, before] of replaced) Object.assign(owner, before);
  };
}

const TIMED_OUT = new Error("The operation timed out.");
