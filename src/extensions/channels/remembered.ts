const CAPACITY = 1000;

/** A small cache, for the life of an isolate, of facts that a service never changes. */
export function remembered<T>(): (key: string, ask: () => Promise<T>) => Promise<T> {
  const known = new Map<string, T>();
  return async (key, ask) => {
    const value = known.get(key) ?? (await ask());
    if (known.size >= CAPACITY) known.clear();
    known.set(key, value);
    return value;
  };
}
