import { Buffer } from "node:buffer";
import type { Env } from "../../env.ts";

const IV_BYTES = 12;
const encode = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text) as Uint8Array<ArrayBuffer>;

async function deriveKey(masterKey: string, uid: string): Promise<CryptoKey> {
  const master = await crypto.subtle.importKey("raw", encode(masterKey), "HKDF", false, ["deriveKey"]);
  const derivation = { name: "HKDF", hash: "SHA-256", salt: encode(uid), info: encode("covey secrets v1") };
  return crypto.subtle.deriveKey(derivation, master, { name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"]);
}

/** AES-256-GCM under a key derived for one tenant. A sealed value opens only for that tenant and under its own name. */
export class Vault {
  /** The current key, then the one before the last rotation. */
  readonly #keys: CryptoKey[];

  private constructor(keys: CryptoKey[]) {
    this.#keys = keys;
  }

  static async of(env: Env, uid: string): Promise<Vault> {
    if (!env.COVEY_MASTER_KEY) throw new Error("COVEY_MASTER_KEY is not set");
    const masterKeys = [env.COVEY_MASTER_KEY, env.COVEY_PREVIOUS_MASTER_KEY || []].flat();
    return new Vault(await Promise.all(masterKeys.map((masterKey) => deriveKey(masterKey, uid))));
  }

  async seal(name: string, value: string): Promise<string> {
    const iv = crypto.getRandomValues(new Uint8Array(IV_BYTES));
    const cipher = { name: "AES-GCM", iv, additionalData: encode(name) };
    const sealed = await crypto.subtle.encrypt(cipher, this.#keys[0] as CryptoKey, encode(value));
    return `${Buffer.from(iv).toString("base64")}.${Buffer.from(sealed).toString("base64")}`;
  }

  /** Gives nothing for a value that was sealed under a master key which is no longer set. */
  async open(name: string, sealed: string): Promise<{ value: string; isStale: boolean } | undefined> {
    const [iv, data] = sealed.split(".").map((part) => Buffer.from(part, "base64"));
    const cipher = { name: "AES-GCM", iv, additionalData: encode(name) };
    for (const [age, key] of this.#keys.entries()) {
      const opened = await crypto.subtle.decrypt(cipher, key, data as Uint8Array).catch(() => undefined);
      if (opened) return { value: Buffer.from(opened).toString(), isStale: age > 0 };
    }
    return undefined;
  }
}
