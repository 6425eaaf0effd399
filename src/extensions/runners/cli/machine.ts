import { readdirSync } from "node:fs";
import { delimiter } from "node:path";
import { runnerLimits } from "../limits.ts";
import { type Machine, PROGRAM_NAME } from "../wire.ts";
import type { OwnerSettings } from "./config.ts";
import { commandPath } from "./sandbox/launch.ts";

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // A shell too passes over a folder of its PATH that it cannot read.
    return [];
  }
}

export function describeMachine(settings: OwnerSettings): Machine {
  const names = new Set(commandPath(settings).split(delimiter).flatMap(namesIn));
  const programs = [...names].filter((name) => PROGRAM_NAME.test(name)).slice(0, runnerLimits.runnerPrograms);
  return { platform: process.platform, programs };
}

/** Notices when programs are installed or removed, so that the service knows which skills can run here. */
export class MachineWatch {
  readonly #settings: () => OwnerSettings;
  #known = "";
  #untold: Machine | undefined;

  constructor(settings: () => OwnerSettings) {
    this.#settings = settings;
  }

  /** The machine, once after each change. */
  news(): Machine | undefined {
    const machine = this.#untold;
    this.#untold = undefined;
    return machine;
  }

  tellAgain(): void {
    this.#known = "";
    this.#look();
  }

  watch(signal: AbortSignal, changed: () => void): void {
    const timer = setInterval(() => this.#look() && changed(), runnerLimits.runnerPingMs).unref();
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  #look(): boolean {
    const machine = describeMachine(this.#settings());
    const text = JSON.stringify(machine);
    if (text === this.#known) return false;
    this.#known = text;
    this.#untold = machine;
    return true;
  }
}
