import type { Actor } from "./actor.ts";

/** Something that an object keeps in memory, until it is evicted or starts again for another tenant. */
export function defineMemory<T>(create: () => T): (actor: Actor) => T {
  const held = new WeakMap<Actor, { incarnation: number; value: T }>();
  return (actor) => {
    const { incarnation } = actor;
    const known = held.get(actor);
    if (known?.incarnation === incarnation) return known.value;
    const value = create();
    held.set(actor, { incarnation, value });
    return value;
  };
}
