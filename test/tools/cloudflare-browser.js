// The real Worker, whose sessions get a stand-in for the browser binding. It asks the server at `BROWSER_URL`.
import { Session as RealSession } from "../../src/worker.ts";

export * from "../../src/worker.ts";
export { default } from "../../src/worker.ts";

export class Session extends RealSession {
  constructor(ctx, env) {
    const BROWSER = {
      fetch: (url, init) => fetch(url.replace(new URL(url).origin, env.BROWSER_URL), init),
      closeSession: async (id) => (await fetch(`${env.BROWSER_URL}/close?${id}`)).json(),
    };
    super(ctx, { ...env, BROWSER });
  }
}
