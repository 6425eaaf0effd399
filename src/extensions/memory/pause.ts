import type { Actor } from "../../actor/actor.ts";

/** Lets the other objects on this thread work, between two slices of a long computation. */
export function pause({ host }: Actor): Promise<void> {
  return new Promise((resolve) => host.after(0, resolve));
}
