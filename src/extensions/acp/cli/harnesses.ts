import { randomUUID } from "node:crypto";
import type { ProgramConfig } from "../../../cli/programs/config.ts";
import type { Offers } from "../../../cli/programs/offer.ts";
import { logLine, startProgram } from "../../../cli/programs/program.ts";
import { Refusal } from "../../../refusal.ts";
import { acpLimits } from "../limits.ts";
import { QUERY } from "../wire.ts";
import { type Relay, relay } from "./relay.ts";

/** Serves harnesses, for a bridge or a runner, with one process for each connection. None is given `token`. */
export function offerHarnesses(harnesses: Map<string, ProgramConfig>, maxSessions: number, token?: string): Offers {
  const relays = new Map<string, Relay>();
  const names = [...harnesses.keys()];
  let isClosed = false;
  return {
    names,
    async serve(name, parameters, accept) {
      const config = harnesses.get(name);
      if (!config)
        throw new Refusal(404, "not_found", `The bridge has no harness "${name}". It has: ${names.join(", ")}.`);
      const owner = parameters[QUERY.owner] ?? randomUUID();
      while (relays.has(owner)) await relays.get(owner)?.end("a newer connection took its place");
      if (isClosed) throw new Refusal(503, "stopping", "The bridge is stopping.");
      const most = Math.min(maxSessions, Number(parameters[QUERY.maxSessions]) || Infinity);
      if (relays.size >= most)
        throw new Refusal(429, "full", `The bridge runs ${most} harnesses, the most that it may.`);
      accept((socket) => {
        const harness = startProgram(config, acpLimits.harnessGraceMs, token);
        const started = relay(socket, harness, config.cwd);
        relays.set(owner, started);
        if (harness.pid) logLine(`${name} started as process ${harness.pid}`);
        void started.ended.then((reason) => {
          relays.delete(owner);
          logLine(`${name} ended${harness.pid ? ` as process ${harness.pid}` : ""}: ${reason}`);
        });
      });
    },
    async close() {
      isClosed = true;
      await Promise.all([...relays.values()].map((it) => it.end("the bridge was stopped")));
    },
  };
}
