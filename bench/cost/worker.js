// Covey's Worker, with what Cloudflare bills counted. All objects share one isolate here, and so these counters.
import worker, * as covey from "../../src/worker.ts";

let counts = {};
const working = new Set();
const withAlarm = new Set();

function metered(Class, kind) {
  const count = (name, amount, what = "") => {
    if (amount === 0) return;
    const key = `${kind}: ${what}`;
    counts[key] ??= { requests: 0, rows: 0, activeMs: 0, bytes: 0 };
    counts[key][name] += amount;
  };

  return class extends Class {
    #working = 0;
    #sinceMs = 0;

    constructor(ctx, env) {
      super(ctx, env);
      const { storage } = ctx;
      // An object that has stored nothing is not billed for the page that SQLite starts with.
      let bytes = storage.sql.exec("SELECT 1 FROM sqlite_master").toArray().length > 0 ? storage.sql.databaseSize : 0;
      wrap(storage.sql, "exec", (exec, ...args) => {
        const cursor = exec(...args);
        const rows = cursor.toArray();
        count(
          "rows",
          cursor.rowsWritten,
          /^CREATE/.test(args[0]) ? "new tables" : /(?:INTO|UPDATE|FROM) (\w+)/.exec(args[0])?.[1],
        );
        if (cursor.rowsWritten > 0) {
          count("bytes", storage.sql.databaseSize - bytes);
          bytes = storage.sql.databaseSize;
        }
        return { toArray: () => rows };
      });
      for (const name of ["setAlarm", "deleteAlarm"]) {
        wrap(storage, name, (change, ...args) => {
          count("rows", 1, "alarm");
          withAlarm[name === "setAlarm" ? "add" : "delete"](String(ctx.id));
          return change(...args);
        });
      }
      wrap(ctx, "waitUntil", (waitUntil, work) => waitUntil(this.#during(() => work)));
    }

    receive(...args) {
      return this.#request(() => super.receive(...args));
    }

    call(...args) {
      return this.#request(() => super.call(...args));
    }

    fetch(request) {
      return this.#request(() => super.fetch(request));
    }

    alarm(info) {
      withAlarm.delete(String(this.ctx.id));
      return this.#request(() => super.alarm(info));
    }

    #request(work) {
      count("requests", 1);
      return this.#during(work);
    }

    async #during(work) {
      if (this.#working++ === 0) this.#sinceMs = performance.now();
      working.add(this);
      try {
        return await work();
      } finally {
        if (--this.#working === 0) {
          count("activeMs", performance.now() - this.#sinceMs);
          working.delete(this);
        }
      }
    }
  };
}

function wrap(object, name, around) {
  const original = object[name].bind(object);
  object[name] = (...args) => around(original, ...args);
}

export const Session = metered(covey.Session, "Sessions");
export const LaneCoordinator = metered(covey.LaneCoordinator, "Lane");
export const Tenant = metered(covey.Tenant, "Tenant");
export const Registry = metered(covey.Registry, "Registry");
export const { Workspace, DiscordGateway } = covey;

export default {
  fetch(request, env, ctx) {
    if (request.url.endsWith("/busy")) return Response.json(working.size + withAlarm.size > 0);
    if (!request.url.endsWith("/counts")) return worker.fetch(request, env, ctx);
    const taken = counts;
    counts = {};
    return Response.json(taken);
  },
};
