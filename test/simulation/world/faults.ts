import { MINUTE, SECOND } from "./clock.ts";
import type { World } from "./world.ts";

/** Enough for a lost message's timeout, the longest pause before its next attempt, and a heartbeat. */
const RECOVERY_MS = 4 * MINUTE;
/** What a message needs to reach the bottom of a tree when nothing goes wrong. */
const SPREAD_MS = 2 * SECOND;

/** Decides when things go wrong. Their number is bounded, so that every simulation ends in calm. */
export class Faults {
  /** The chance of each kind, at each opportunity. */
  rates: Record<string, number> = {};
  left = 0;
  #world: World;
  /** A kind that strikes for certain, once it has let so many opportunities pass. */
  #aimed: { kind: string; passes: number } | undefined;
  #troubles: { fromMs: number; untilMs: number }[] = [];

  constructor(world: World) {
    this.#world = world;
  }

  /** Aims a fault at one of the next few opportunities, for a moment that is too short for chance to find. */
  aim(kind: string): void {
    this.#aimed = { kind, passes: this.#world.random.int(0, 3) };
  }

  strikes(kind: string, where = ""): boolean {
    const isAimed = this.#aimed?.kind === kind && this.#aimed.passes-- === 0;
    if (this.left <= 0 || !this.rates[kind]) return false;
    if (!isAimed && !this.#world.random.chance(this.rates[kind])) return false;
    this.left--;
    this.#world.count(`fault: ${kind}`, where);
    return true;
  }

  /** Notes that messages between objects may be held up from now on. */
  disturb(forMs = 0): void {
    const { nowMs } = this.#world.clock;
    this.#troubles.push({ fromMs: nowMs, untilMs: nowMs + forMs + RECOVERY_MS });
  }

  isCalmAt(atMs: number): boolean {
    return this.isCalmBetween(atMs, atMs);
  }

  isCalmBetween(startMs: number, endMs: number): boolean {
    return this.#troubles.every(({ fromMs, untilMs }) => endMs < fromMs || untilMs < startMs);
  }

  /** When news that set out at `atMs` must have reached every object. */
  arrivalMs(atMs: number): number {
    return this.#troubles.reduce(
      (byMs, { fromMs, untilMs }) => (fromMs <= byMs ? Math.max(byMs, untilMs + SPREAD_MS) : byMs),
      atMs + SPREAD_MS,
    );
  }
}
