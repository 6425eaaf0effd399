// The Worker as it runs on this machine. Its port opens before the config is loaded, so until the command says that
// it is ready, all requests but the operator's wait: a client that connects at once is not told that its key is wrong.
import worker from "covey:worker";

export * from "covey:worker";

const POLL_MS = 10;
let isReady = false;

/** The deadline covers a workerd that has been restarted, and so will never be told. */
const isHeld = (env) => !isReady && Date.now() < Number(env.COVEY_HOLD_UNTIL_MS);

export default {
  async fetch(request, env, ctx) {
    if (isHeld(env) && request.headers.get("authorization") === `Bearer ${env.COVEY_ADMIN_KEY}`) {
      isReady = request.headers.has("x-covey-ready");
    } else {
      while (isHeld(env)) await scheduler.wait(POLL_MS);
    }
    return worker.fetch(request, env, ctx);
  },
};
