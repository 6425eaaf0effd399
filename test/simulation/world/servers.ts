import { MINUTE, SECOND } from "./clock.ts";
import { LOST } from "./network.ts";
import type { World } from "./world.ts";

export const CHAT_URL = "https://chat.example.com";
export const CALLBACK_URL = "https://callback.example.com";
export const PAGE_URL = "https://pages.example.com";

/** The outside world: a chat, a receiver of callbacks, a web site and a shell, each with its own record. */
export class Servers {
  /** Every event that the chat has taken or finally refused, repeats included. */
  readonly chat = [];
  readonly callbacks = [];
  /** Each time that a tool has had its effect. */
  readonly effects: { token: string; atMs: number }[] = [];
  /** The commands whose result was lost on its way back. */
  readonly unanswered = new Set<string>();
  /** People see what the chat is sent. */
  onChat?: (event) => void;
  #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  fetch(address: string, { body, headers, signal }): Promise<Response> {
    const { clock, faults, random } = this.#world;
    const { origin, pathname } = new URL(address);
    const event = body && { ...JSON.parse(body), id: headers["webhook-id"], tenant: pathname.slice(1) };
    if (event?.type === "typing") return Promise.resolve({ ok: true, json: async () => ({}) });
    return new Promise((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(signal.reason));
      const answer = (status, text = null, more = {}) => resolve(new Response(text, { status, headers: more }));
      clock.after(random.spread(1, 300), () => {
        if (faults.strikes("outside server fails", origin))
          return random.chance(0.5) ? answer(503) : answer(429, null, { "retry-after": "30" });
        if (origin === PAGE_URL) {
          this.takeEffect(pathname.slice(1));
          return clock.after(this.#toolMs(), () => answer(200, "A page.", { "content-type": "text/plain" }));
        }
        const isRefused = faults.strikes("outside server refuses", origin);
        this.#record(origin, { ...event, isRefused, atMs: clock.nowMs });
        if (isRefused) answer(410);
        else if (!faults.strikes("outside reply lost", origin)) answer(204);
        else if (random.chance(0.5)) reject(LOST);
      });
    });
  }

  /** Stands in for a workspace's shell, which takes longer to start than a whole simulation. */
  async shell(name: string, { script }) {
    if (name !== "shell.run") return { ok: true };
    this.takeEffect(script);
    await this.#world.clock.sleep(this.#toolMs());
    if (this.#world.faults.strikes("outside reply lost", "shell")) {
      this.unanswered.add(script);
      throw LOST;
    }
    return { ok: true, value: { stdout: "Done.", stderr: "", exitCode: 0 } };
  }

  #toolMs(): number {
    return this.#world.random.spread(5, this.#world.random.chance(0.1) ? MINUTE : 5 * SECOND);
  }

  takeEffect(token: string): void {
    this.#world.count("tools run", token);
    this.effects.push({ token, atMs: this.#world.clock.nowMs });
  }

  #record(origin: string, event): void {
    if (origin === CALLBACK_URL) {
      this.#world.count("callbacks", event);
      this.callbacks.push(event);
    } else if (origin === CHAT_URL) {
      this.#world.count(`chat: ${event.type}`, event);
      const isRepeat = this.chat.some(({ id }) => id === event.id);
      this.chat.push(event);
      if (!isRepeat && !event.isRefused) this.onChat?.(event);
    } else this.#world.violate("errors", `A request went to ${origin}.`);
  }
}
