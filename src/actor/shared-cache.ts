import { limits } from "../limits/index.ts";
import type { Network } from "./host.ts";

const MOST_ENTRIES = 200;

/** All objects of an isolate share its 128 MB, so the oldest entries go once there is too much. The newest stays. */
class SharedCache<T> {
  readonly #entries = new Map<string, { value: T; chars: number }>();
  #chars = 0;

  get(key: string): T | undefined {
    return this.#entries.get(key)?.value;
  }

  set(key: string, value: T, chars: number): void {
    this.delete(key);
    this.#entries.set(key, { value, chars });
    this.#chars += chars;
    for (const oldest of this.#entries.keys()) {
      if (oldest === key || (this.#entries.size <= MOST_ENTRIES && this.#chars <= limits.cacheChars)) return;
      this.delete(oldest);
    }
  }

  delete(key: string): void {
    this.#chars -= this.#entries.get(key)?.chars ?? 0;
    this.#entries.delete(key);
  }
}

/** One cache for each isolate. It holds plain data: a promise or a stream belongs to the request that made it. */
export function defineCache<T>(name: string): (network: Pick<Network, "shared">) => SharedCache<T> {
  return ({ shared }) => {
    if (!shared.has(name)) shared.set(name, new SharedCache());
    return shared.get(name) as SharedCache<T>;
  };
}
